"""The explorer of chapter 1: two talkers remixed as you listen."""

from functools import cache

import numpy as np

from .. import truth
from ..framing import RATE
from ..mixing import mix
from ..plots import COLORS
from . import kit


def tir_explorer(sources: np.ndarray, voicing: np.ndarray | None = None) -> kit.Explorer:
    """Remix two talkers at any TIR from -30 to 30 dB, and light up the usable frames.

    Parameters
    ----------
    sources : np.ndarray, shape (2, n_samples)
        The target and the interferer, at any levels: `Mixture.sources`, or `mix` of two signals.
    voicing : np.ndarray, shape (2, n_samples), optional
        Where each is voiced. Without it, Praat finds out.
    """
    level = mix(*sources)
    voiced = np.array([truth.track_voicing(one) for one in level]) if voicing is None else voicing
    tir = kit.slider("Overall TIR", range(-30, 31, 2), start=0, unit="dB")
    time = kit.cursor(level[0])
    remix = cache(lambda db: mix(*level, tir_db=db))
    frames = cache(lambda db: truth.usable_truth(remix(db), voiced))
    times = frames(0)["time_s"]
    gains = kit.each(lambda db: (remix(db).std(axis=1) / level.std(axis=1)).tolist(), tir)

    def talkers(db: int) -> list[kit.Part]:
        target, interferer = remix(db)
        return [
            kit.wave(target, color=COLORS["target"], label="target"),
            kit.wave(interferer, color=COLORS["interferer"], label="interferer", opacity=0.6),
        ]

    def share(db: int) -> str:
        usable, scored = frames(db).query("usable"), frames(db)["scored"].sum()
        target = (usable["tir_db"] > 0).sum()
        return (
            f"{len(usable)} of the {scored} voiced frames are usable: "
            f"{target} for the target and {len(usable) - target} for the interferer."
        )

    usable = kit.each(lambda db: frames(db)["usable"], tir)
    states = truth.state_truth
    return kit.Explorer(
        "Mix two talkers",
        tir,
        kit.player(
            kit.clip("Mixture", *level, gains=gains),
            kit.clip("Usable frames only", *level, gains=gains, gate=(times, usable)),
            cursor=time,
            loop=True,
        ),
        kit.plot(
            kit.shade(times, usable, color=COLORS["usable"], label="usable"),
            kit.each(talkers, tir),
            title="The two talkers",
            ylabel="Amplitude",
            drag=time,
            height=160,
        ),
        kit.plot(
            kit.shade(times, usable, color=COLORS["usable"]),
            kit.rule(y=[-truth.USABLE_DB, truth.USABLE_DB], dash=True, label="±20 dB"),
            kit.line(times, kit.each(lambda db: frames(db)["tir_db"], tir), color="ink"),
            kit.ribbon(
                states(level, voiced)["time_s"],
                kit.each(lambda db: states(remix(db), voiced)["state"], tir),
                label="State",
            ),
            title="The TIR of each frame",
            xlabel="Time (s)",
            ylabel="Frame TIR (dB)",
            xlim=(0, level.shape[1] / RATE),
            ylim=(-70, 70),
            drag=time,
        ),
        time,
        kit.text(kit.each(share, tir)),
    )
