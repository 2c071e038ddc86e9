"""One crop, host to host, through PyTorch in FP16 with a CUDA graph: TensorRT's peer."""

import numpy as np
import torch
from torch.fx.experimental.optimization import fuse

from edgefq.evaluation.latency import Latency, milliseconds
from edgefq.runtime.bundle import Bundle
from edgefq.runtime.contract import INPUT_SHAPES
from edgefq_calibration.layers import FloatGraph
from edgefq_training.devices import channels_last
from edgefq_training.shipped.quality.network import model_from_graph

torch.backends.cudnn.benchmark = True
host = torch.from_numpy(np.zeros((1, *INPUT_SHAPES["quality"]), np.uint8)).pin_memory()
model = fuse(model_from_graph(FloatGraph(Bundle().graph("quality", "fp32").path), host))
model = channels_last(model.cuda().half())
crop, graph = host.cuda(), torch.cuda.CUDAGraph()
with torch.no_grad(), torch.autocast("cuda", torch.float16, cache_enabled=False):
    for _ in range(10):
        model(crop)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        outputs = model(crop)
results = [torch.empty_like(each, device="cpu").pin_memory() for each in outputs]


def run() -> None:
    crop.copy_(host, non_blocking=True)
    graph.replay()
    for result, output in zip(results, outputs, strict=True):
        result.copy_(output, non_blocking=True)
    torch.cuda.synchronize()


print(Latency.of("PyTorch FP16 with a CUDA graph, one crop", milliseconds(run, 1000)[100:]))
