"""Running the shipped ONNX models."""

from functools import cache
from pathlib import Path

import onnxruntime

MODELS = Path(__file__).parent / "data" / "models"


@cache
def session(path: Path) -> onnxruntime.InferenceSession:
    """Load a model once, on one thread: the models are small, so files share cores better."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
