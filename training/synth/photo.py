"""What a camera makes of a ridge pattern."""

import torch
from torch import Tensor

from .contact import creases
from .draw import Draw, blur, filtered, frequencies, gaussian_response, rotate, step
from .placement import Placement


def skin_relief(draw: Draw, ridges: Tensor, slope: Tensor, zoom: float) -> Tensor:
    """Light on ridged skin, at about unit contrast: dim valleys, and flanks lit from one side."""
    height = torch.tanh(draw.uniform(0.8, 1.8) * (ridges + draw.uniform(0, 0.6)))
    height = height - creases(draw, zoom) * draw.uniform(0.5, 2.5)
    light = draw.angle()
    rise_x, rise_y = _rises(height)
    side_light = draw.uniform(0, 0.55) * zoom
    flanks = rise_x * (light.cos() * side_light + slope * draw.normal(0.3) * zoom)
    flanks = flanks + rise_y * (light.sin() * side_light)
    return height * draw.uniform(0.5, 1) + flanks


def in_raking_light(draw: Draw, ridges: Tensor, zoom: float, amount: Tensor) -> Tensor:
    """A low light shows the flanks, which lie a quarter of a period beside the ridges."""
    rise_towards_light = rotate(*_rises(ridges), draw.angle())[0]
    return torch.lerp(ridges, 0.7 * zoom * rise_towards_light, amount)


def _rises(height: Tensor) -> tuple[Tensor, Tensor]:
    return height.roll(-1, -1) - height.roll(1, -1), height.roll(-1, -2) - height.roll(1, -2)


def partly_shadowed(draw: Draw, gray: Tensor, zoom: float, share: float) -> Tensor:
    """The edge of a shadow, often the phone's own, crosses a `share` of the fingers."""
    shadow = step(draw.ramp() / (draw.log_uniform(6, 90) * zoom) + draw.normal(0.6))
    return gray * (1 - shadow * draw.chance(share) * draw.uniform(0.2, 0.7))


def lens_response(draw: Draw, images: Tensor, defocus: Tensor, shake: Tensor) -> Tensor:
    """Gaussian defocus, and straight motion over `shake` pixels."""
    along = rotate(*frequencies(images), draw.angle())[0]
    return gaussian_response(images, defocus) * torch.sinc(along * shake)


def fingerphoto(
    draw: Draw, ridges: Tensor, place: Placement, zoom: float, degradation: Tensor
) -> Tensor:
    """Grey levels of a fingertip. `degradation` runs from 0, a careful photo, to 1."""
    worn = step(draw.field(45 * zoom) * 0.7 + 2.2 - 2.2 * degradation * draw.uniform())
    sheen = (draw.field(55 * zoom) * draw.uniform(0.15, 0.55)).exp()
    texture = skin_relief(draw, ridges, place.slope, zoom) * worn * sheen
    grain = draw.field(2.0 * zoom)
    glints = (grain + ridges - 1.3).clamp(min=0) * draw.chance(0.5) * draw.uniform(0, 2.5)
    texture = texture + (grain * draw.uniform(0.1, 0.5) + glints) * sheen
    texture = texture + draw.field(7 * zoom) * draw.uniform(0.1, 0.45)
    contrast = draw.log_uniform(0.03, 0.13) * (1 - 0.7 * degradation * draw.uniform())

    shade = 1 - draw.uniform(0.1, 0.6) * (place.slope + draw.normal(0.25)).square().clamp(max=1.3)
    shade = shade * (1 + draw.uniform(0.01, 0.08) * draw.field(50 * zoom))
    dark, bright = draw.chance(0.25 * degradation), draw.chance(0.2 * degradation)
    exposure = draw.uniform(60, 215) * (1 - dark * draw.uniform(0.5, 0.9))
    exposure = torch.lerp(exposure, draw.uniform(230, 340), bright)
    skin = exposure * shade * (1 + contrast * texture)
    glare = (draw.field(50 * zoom) - 0.7).clamp(min=0) * draw.chance(0.3 * degradation) * 220
    scene = torch.lerp(draw.uniform(0, 230).expand_as(skin), skin + glare, place.inside)

    defocus = draw.uniform(0.25, 0.7) + degradation * draw.chance(0.5) * draw.log_uniform(0.5, 5)
    shake = degradation * draw.chance(0.25) * draw.uniform(2, 16)
    sharp = filtered(scene, lens_response(draw, scene, defocus * zoom, shake * zoom))
    out_of_focus = step(draw.ramp() / (150 * zoom) + place.slope.square() - draw.uniform(0.5, 2.6))
    scene = torch.lerp(sharp, blur(sharp, draw.uniform(1, 2.5) * zoom), out_of_focus)

    # Phones denoise and enlarge, which leaves noise in clumps about as large as ridges.
    clumped = draw.chance(0.5)
    noise = torch.lerp(draw.noise(), 0.7 * draw.field(1.8 * zoom), clumped)
    return scene + noise * draw.log_uniform(0.4, 2.5) * (1 + 2 * degradation * draw.chance(0.3))
