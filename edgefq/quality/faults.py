"""What can be wrong with a capture, as far as the quality network can tell."""

from enum import IntEnum


class Fault(IntEnum):
    """Each is an index into the network's output `faults`."""

    SOFT = 0  # defocus, shake or distance, which look alike in a crop
    DARK = 1
    GLARE = 2
    PARTIAL = 3
    OBSCURED = 4
    DRY = 5
    WET = 6
