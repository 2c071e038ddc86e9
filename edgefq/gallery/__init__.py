"""Enrolled fingers, and the search among them."""

from .enrolment import Enrolment
from .gallery import Gallery
from .ranking import Hit

__all__ = ["Enrolment", "Gallery", "Hit"]
