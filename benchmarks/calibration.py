"""INT8 against FP32 on real images, and entropy calibration beside ONNX Runtime's."""

import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from data import arguments
from onnxruntime import quantization

from edgefq.evaluation.datasets import image_files
from edgefq.runtime.bundle import Bundle
from edgefq_calibration.drift import GAUGES
from edgefq_calibration.inputs import InputRecorder
from edgefq_calibration.layers import FloatGraph
from edgefq_calibration.parity import measure_parity
from edgefq_calibration.ranges import Observer


def report_parity(bundle: Bundle, title: str, paths: list[Path]) -> None:
    parity = measure_parity(bundle.folder, paths, GAUGES)
    moved = np.abs(np.diff(parity.scores))
    print(
        f"{title}, {len(paths)} images, file to result: the score moves {np.nanmean(moved):.2f} on "
        f"average and {np.nanmax(moved):g} at most; {parity.changed_verdicts} verdicts change"
    )
    for name, drifts in parity.drifts.items():
        slow, fast = parity.milliseconds[name]
        print(
            f"  {name}: drift {drifts.mean():.3g}, at most {drifts.max():.3g}; "
            f"{slow:.2f} to {fast:.2f} ms"
        )


def report_speed(bundle: Bundle, paths: list[Path]) -> None:
    """Both are given the same tensors to measure, and one thread."""
    recorder, graph = (
        InputRecorder(bundle),
        FloatGraph(bundle.graph("quality", "fp32").path),
    )
    crops = [x[None] for path in paths for x in recorder.inputs(path).by_network["quality"]]
    start = time.perf_counter()
    observer = Observer(graph)
    for crop in crops:
        observer.run(crop)
    ranges, ours = observer.ranges("entropy"), time.perf_counter() - start

    class Reader(quantization.CalibrationDataReader):
        feeds = ({"image": crop} for crop in crops)

        def get_next(self):
            return next(self.feeds, None)

    with tempfile.TemporaryDirectory() as folder:
        onnx.save(graph.copy(), source := Path(folder) / "float.onnx")
        start = time.perf_counter()
        calibrator = quantization.calibrate.EntropyCalibrater(
            source, None, f"{folder}/observed.onnx"
        )
        select = calibrator.select_tensors_to_calibrate
        calibrator.select_tensors_to_calibrate = lambda model: (set(ranges), select(model)[1])
        calibrator.augment_graph()
        calibrator.create_inference_session()
        calibrator.collect_data(Reader())
        calibrator.compute_data()
    print(
        f"entropy ranges from {len(crops)} crops: {ours:.2f} s; "
        f"ONNX Runtime {time.perf_counter() - start:.2f} s"
    )


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    bundle, prints = Bundle(settings["model"]), image_files(data / "prints")
    report_parity(bundle, "prints", prints)
    report_parity(bundle, "photos", sorted((data / "photos").glob("*/*.jpg")))
    report_speed(bundle, prints[::2])
