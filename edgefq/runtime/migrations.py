"""Earlier formats of a bundle, as the current one."""

from typing import Any

import numpy as np

# Format 1 left these to the code, so they belong to every network that it holds.
_FORMAT_1_THRESHOLDS: dict[str, dict[str, float]] = {
    "ridges": {
        "least_reliability": 0.15,
        "tolerated_turn": 25,
        "amplitude_fade_from": 0.22,
        "amplitude_fade_to": 0.48,
        "print_fade_from": 0.15,
        "print_fade_to": 0.6,
        "photo_fade_from": 0.4,
        "photo_fade_to": 0.7,
    },
    "finder": {
        "least_confidence": 0.68,
        "least_spine_area": 0.2,
        "crease_margin": 1,
        "hint_odds": -1.5,
        "small_finger": 16,
        "unsure_contact_odds": -4,
    },
    "quality": {"enrolment": 50},
}


def from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    networks = {
        name: entry | {"thresholds": _FORMAT_1_THRESHOLDS.get(name, {}) | entry["thresholds"]}
        for name, entry in manifest["networks"].items()
    }
    return manifest | {"format": 2, "networks": networks}


def scores_of(outputs: dict[str, np.ndarray]) -> np.ndarray:
    """The quality network of format 1 gives the same score twice, once for each kind of image."""
    return outputs["score"] if "score" in outputs else outputs["photo_score"]
