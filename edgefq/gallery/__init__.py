"""Enrolled fingers, and the search among them."""

from .duplicates import Duplicate
from .enrolment import Enrolment
from .gallery import Gallery
from .migration import Migration
from .ranking import Hit

__all__ = ["Duplicate", "Enrolment", "Gallery", "Hit", "Migration"]
