"""The explorer of chapter 11: what the network makes of a recording as noise is added."""

from functools import cache

import numpy as np

from ..framing import RATE, STATE_FRAMES
from ..plots import COLORS
from ..voicing import net
from . import kit


def net_explorer(signal: np.ndarray) -> kit.Explorer:
    """Show the salience, states and usable frames of a few seconds of any recording."""
    noise = np.random.default_rng(0).standard_normal(len(signal)) * signal.std()
    gain = 0.7 / (np.abs([signal, signal + noise]).max() or 1)
    clean, noise = gain * signal, gain * noise
    snr = kit.slider("Signal-to-noise ratio", [0, 5, 10, 20, 30, 60], start=60, unit="dB")
    threshold = kit.slider("Usable above", np.linspace(0.05, 0.95, 19), start=0.5)
    time = kit.cursor(signal)
    outputs = cache(lambda db: net.infer(clean + noise * 10 ** (-db / 20)))
    times = STATE_FRAMES.times(STATE_FRAMES.count(len(signal)))
    p_usable = kit.each(lambda db: outputs(db)["usable"], snr)
    usable = kit.above(p_usable, threshold)
    gains = kit.each(lambda db: [1, 10 ** (-db / 20)], snr)
    extent = (times[0], times[-1], 0, np.log2(net.PITCHES[-1] / net.PITCHES[0]))
    span: dict = {"xlim": (0, len(signal) / RATE), "drag": time}
    return kit.Explorer(
        "Bury the talkers in noise",
        snr,
        threshold,
        kit.player(
            kit.clip("What the network hears", clean, noise, gains=gains),
            kit.clip("Usable frames only", clean, noise, gains=gains, gate=(times, usable)),
            cursor=time,
        ),
        kit.plot(
            kit.each(lambda db: kit.image(outputs(db)["salience"].T, extent, limits=(0, 1)), snr),
            kit.ribbon(times, kit.each(lambda db: outputs(db)["decision"], snr), label="State"),
            title="Pitch salience",
            ylabel="Octaves above 60 Hz",
            **span,
        ),
        kit.plot(
            kit.shade(times, usable, color=COLORS["usable"], label="called usable"),
            kit.line(times, p_usable, color="ink"),
            kit.rule(y=threshold, dash=True),
            title="Probability of usable speech",
            xlabel="Time (s)",
            ylim=(0, 1),
            height=140,
            **span,
        ),
        time,
    )
