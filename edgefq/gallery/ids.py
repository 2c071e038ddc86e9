"""Which texts are ids, and how they are stored."""

import unicodedata

from ..errors import ArgumentError

_LONGEST_ID = 1000  # bytes of UTF-8; PostgreSQL cannot index many more
_UNSEEN_CATEGORIES = ("Zs", "Zl", "Zp", "Cc", "Cf", "Mn")
_FILLERS = "\u115f\u1160\u2800\u3164\uffa0"  # letters and a symbol that are drawn as blanks


def stored_id(person: str) -> bytes:
    """As bytes, since no database's text takes every string or compares them exactly."""
    stored = person.encode(errors="surrogatepass") if isinstance(person, str) else b""
    if not 0 < len(stored) <= _LONGEST_ID:
        raise ArgumentError(f"an id is text, of 1 to {_LONGEST_ID} bytes in UTF-8")
    return stored


def check_new_id(person: str) -> None:
    """Earlier releases took ids that show as nothing, so those are refused only when adding."""
    stored_id(person)
    if all(unicodedata.category(x) in _UNSEEN_CATEGORIES or x in _FILLERS for x in person):
        raise ArgumentError(f"an id needs a visible character, and {person!r} has only blanks")
