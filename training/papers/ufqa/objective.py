"""The loss on a pair's features. Those on scores and maps are in `labels.losses`."""

from torch import Tensor
from torch.nn import functional as F

from ...labels.losses import distance

MATCH_WEIGHT, SIMILARITY_WEIGHT = 10.0, 2.0


def feature_loss(
    predicted: Tensor, match_score: Tensor, candidate: Tensor, gallery: Tensor, mated: Tensor
) -> Tensor:
    """The paper's encoders have no pooling, so the cosine compares whole feature maps."""
    first, second = (each.float().flatten(1) for each in (candidate, gallery))
    similarity = F.cosine_embedding_loss(first, second, 2 * mated.float() - 1, margin=0)
    return MATCH_WEIGHT * distance(predicted, match_score) + SIMILARITY_WEIGHT * similarity
