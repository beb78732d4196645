"""The analyser of chapter 15, for a file that the reader drops in or a recording that they make."""

import numpy as np
import pandas as pd
import traitlets
from anywidget import AnyWidget

from ..analysis import BLOCK_SECONDS, analyze
from ..audio.converting import OPPOSITE
from ..framing import RATE
from ..voicing import net
from . import kit
from .packing import deflate, pack


class Recorder(AnyWidget):
    """Analyse a reader's own audio with the network, and offer the labels for download.

    On the published page the network runs in the browser, and nothing is uploaded. In JupyterLab
    the browser hands the samples to the kernel, which runs `analyze`.

    Parameters
    ----------
    example : np.ndarray, shape (n_samples,)
        A signal to offer to readers who have none at hand.

    Attributes
    ----------
    signal, frames
        In JupyterLab, the last signal and the table that `analyze` made of it; until then, None.
    """

    MAX_MINUTES = 30  # a browser decodes a whole file at once

    _esm = kit.bundle("listen", "network", "recorder")
    _css = kit.CSS
    packed = traitlets.Unicode().tag(sync=True)
    network = traitlets.Unicode().tag(sync=True)

    def __init__(self, example: np.ndarray) -> None:
        setup = {
            "example": np.asarray(example),
            "rate": RATE,
            "frames": vars(net.NET.frames),
            "context": net.NET.context,
            "blockSeconds": BLOCK_SECONDS,
            "maxMinutes": self.MAX_MINUTES,
            "opposite": OPPOSITE,
            "stateKey": [*kit.STATE_KEY.items()],
            "usableKey": [*kit.USABLE_KEY.items()],
            "palette": kit.PALETTE,
        }
        super().__init__(packed=pack(setup, []), network=deflate(net.MODEL.read_bytes()))
        self.signal: np.ndarray | None = None
        self.frames: pd.DataFrame | None = None
        self._pieces: list[np.ndarray] = []
        self.on_msg(self._receive)

    def _receive(self, _: AnyWidget, message: dict, buffers: list[memoryview]) -> None:
        """Collect a signal, sent in pieces to fit Jupyter's messages, and answer the last."""
        if message["first"]:
            self._pieces = []
        self._pieces.append(np.frombuffer(buffers[0], "<f4"))
        if not message["last"]:
            return
        signal, self._pieces = np.concatenate(self._pieces), []
        try:
            self.frames, self.signal = analyze(signal, method=net.NET), signal
        except ValueError as error:
            self.send({"job": message["job"], "error": str(error)})
            return
        columns = self.frames.drop(columns="time_s").assign(state=self.frames["state"].cat.codes)
        values = [column.to_numpy("<f4").tobytes() for _, column in columns.items()]
        self.send({"job": message["job"], "names": list(columns)}, values)
