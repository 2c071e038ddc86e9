"""Hints in another language, from a file."""

import json
from pathlib import Path

from ..errors import ArgumentError


def read_texts(path: Path | None, known: list[str]) -> dict[str, str]:
    try:
        texts = json.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    except ValueError as error:
        raise ArgumentError(f"{path} is not JSON in UTF-8: {error}") from None
    if not isinstance(texts, dict) or not all(isinstance(text, str) for text in texts.values()):
        raise ArgumentError(f'{path} must be an object of texts, such as {{"BLURRY": "Unscharf"}}')
    if unknown := [key for key in texts if key not in known]:
        raise ArgumentError(
            f"{path} has a text for {unknown[0]!r}; there are only {', '.join(known)}"
        )
    return texts
