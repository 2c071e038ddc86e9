"""What the networks are shown. Every bundle records these, and is refused if they differ."""

THUMBNAIL_SHAPE = (128, 192)
CROP_SHAPE = (288, 224)
RIDGE_PERIOD = 6.0  # pixels in a crop, about 330 dpi
CELL = 8  # crop pixels per cell of a quality map or a template
MAP_SHAPE = (CROP_SHAPE[0] // CELL, CROP_SHAPE[1] // CELL)
MINUTIA_CELL = 4  # crop pixels per cell of the minutiae maps
DESCRIPTOR_SIZE = 64
EMBEDDING_SIZE = 512
INPUT_SHAPES = {
    "finder": (*THUMBNAIL_SHAPE, 4),
    "quality": (*CROP_SHAPE, 2),
    "ridges": (*CROP_SHAPE, 2),
    "descriptors": (*CROP_SHAPE, 2),
    "minutiae": (*CROP_SHAPE, 2),
}
OUTPUTS = {
    "finder": ("regions", "poses", "contact"),
    "quality": ("score", "map", "faults", "core", "finger_odds"),
    "ridges": ("descriptors", "reliability", "embedding", "direction", "enhanced"),
    "descriptors": ("descriptors", "reliability", "embedding", "direction"),
    "minutiae": ("chance", "geometry"),
}
# Graphs that compute only some of another network's outputs, from its files of weights.
PARTS = {"descriptors": "ridges"}
# Heads with weights of their own on another network's encoder, which they read from its files.
ENCODERS = {"minutiae": "ridges"}
