"""Synthetic photos to train and test on, for a study that is given none."""

from pathlib import Path

from edgefq.evaluation.datasets import read_dataset
from edgefq.runtime.bundle import short_id

from ...labels.samples import Sources
from ...labels.sources import matcher_names
from ...run import Run
from ...synth.dataset import Request, write_dataset

_IMPRESSIONS = 4
_TEST_SHARE = 1.5  # of the training fingers: the test's size sets the intervals' width


def generated_sources(
    run: Run, fingers: int, degradation: float, matchers: list[str] | None, model: Path | None
) -> tuple[Sources, Sources]:
    """Different fingers for training and for the test."""

    def photos(purpose: str, count: int) -> Sources:
        request = Request("photo", count, _IMPRESSIONS, degradation, (0, 0), run.seed_for(purpose))
        if not (folder := run.work / f"{purpose}-{short_id(repr(request))}").exists():
            run.work.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_dataset(folder, request, str(run.device))
        return Sources(read_dataset(folder.resolve()), matcher_names(matchers), model=model)

    return photos("training", fingers), photos("test", round(_TEST_SHARE * fingers))
