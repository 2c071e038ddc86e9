"""Enrolled fingers, and the search among them."""

from .gallery import Gallery
from .ranking import Hit

__all__ = ["Gallery", "Hit"]
