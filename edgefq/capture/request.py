"""Which fingers a person is asked for, and the words that ask."""

from collections.abc import Collection, Mapping
from typing import get_args

from ..errors import ArgumentError, check_choice, check_count
from ..fingers.names import FingerName, Hand, finger_names
from ..results import Feedback

_MOST_FINGERS = 4
_DIGITS = ("INDEX", "MIDDLE", "RING", "LITTLE")

PROMPT_TEXTS = {
    "SHOW_HAND": "Show one hand: {fingers}",
    "SHOW_RIGHT": "Show your right hand: {fingers}",
    "SHOW_LEFT": "Show your left hand: {fingers}",
    "SHOW_THUMBS": "Show both thumbs",
    "FOUR_FINGERS": "four fingers",
    "THUMB": "thumb",
    **{digit: f"{digit.lower()} finger" for digit in _DIGITS},
}


class Request:
    def __init__(self, fingers: int, hand: Hand | None, missing: Collection[FingerName]) -> None:
        if hand is not None:
            check_choice("hand", hand, get_args(Hand))
        for name in missing:
            check_choice("a missing finger", name, [each.value for each in FingerName])
        self.hand, self._missing = hand, set(missing)
        self._full_count = check_count("fingers", fingers, _MOST_FINGERS)
        self.count = len(names := self.names(mirrored=False))
        self.gaps = self._full_count - self.count
        if missing and None in names:
            raise ArgumentError("missing needs named fingers: four of one hand, or two thumbs")
        if not names:
            raise ArgumentError("all the fingers of this capture are missing")

    def names(self, mirrored: bool) -> list[FingerName | None]:
        """From left to right, as seen with the fingers pointing up."""
        names = finger_names(self._full_count, self.hand, mirrored)
        return [name for name in names if name not in self._missing]

    def prompt(self, texts: Mapping[str, str]) -> str:
        """A translation that has no words for prompts keeps its own for `NO_FINGER`."""
        if Feedback.NO_FINGER in texts and PROMPT_TEXTS.keys().isdisjoint(texts):
            return texts[Feedback.NO_FINGER]
        if (self.hand, self.count) == (None, 1):
            return texts.get(Feedback.NO_FINGER, Feedback.NO_FINGER.text)
        words = PROMPT_TEXTS | dict(texts)
        named = sorted(filter(None, self.names(False)), key=lambda name: name.position)
        if self.hand == "thumbs" and len(named) != 1:
            return words["SHOW_THUMBS"]
        side = named[0].value.split("_")[0] if named else (self.hand or "hand").upper()
        digits = [name.value.split("_")[1] for name in named] or list(_DIGITS[: self.count])
        listed = ["FOUR_FINGERS"] if len(digits) == _MOST_FINGERS else digits
        return words[f"SHOW_{side}"].replace("{fingers}", ", ".join(words[x] for x in listed))
