"""The codes for positions and impression types, which ANSI/NIST-ITL and ISO 19794-4 share."""

UNKNOWN_FINGER = 0
# The fingers that each position shows, from left to right, by their own positions.
FINGERS_AT: dict[int, tuple[int, ...]] = {
    **{finger: (finger,) for finger in range(1, 11)},
    11: (1,),  # plain thumbs
    12: (6,),
    13: (2, 3, 4, 5),
    14: (10, 9, 8, 7),
    15: (6, 1),
    16: (UNKNOWN_FINGER,),  # extra digits
    17: (UNKNOWN_FINGER,),
    40: (2, 3),
    41: (3, 4),
    42: (4, 5),
    43: (8, 7),
    44: (9, 8),
    45: (10, 9),
    46: (7, 2),
    47: (2, 3, 4),
    48: (3, 4, 5),
    49: (9, 8, 7),
    50: (10, 9, 8),
    51: (2, 3, 4, 5),
    52: (10, 9, 8, 7),
    53: (1, 2, 3, 4, 5),
    54: (10, 9, 8, 7, 6),
    55: (8, 7, 2, 3),
    UNKNOWN_FINGER: (),
}

PLAIN, ROLLED, CONTACTLESS_PLAIN, UNKNOWN_IMPRESSION = 0, 1, 24, 29
CONTACTLESS = frozenset({24, 25, 26, 27, 41, 42, 43})
ALL_PLAIN = frozenset({0, 2, 20, 22, 24, 26, 42})
ALL_ROLLED = frozenset({1, 3, 21, 23, 25, 27, 41})
_LATENT = frozenset({*range(4, 8), *range(12, 16), *range(32, 40)})
_PALM_OR_SOLE = frozenset({10, 11, 30, 31})
_PALMS = frozenset({*range(20, 39), *range(81, 87)})


def other_than_fingers(position: int, impression: int) -> str | None:
    """What an image shows, unless that is fingertips given for the record."""
    if impression in _LATENT:
        return "latent prints"
    if impression in _PALM_OR_SOLE or position in _PALMS:
        return "palms or soles"
    return None if position in FINGERS_AT else f"images of position {position}"
