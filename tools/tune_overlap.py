"""Choose the constants of `voicing.overlap.Steadying` on simulated conversations.

    python tools/tune_overlap.py LIBRISPEECH_FOLDER

It prints the settings with the best overlap F1, among those that flag at most 1% of lone talkers
and miss as few mixtures. All are speakers that `net` did not learn from.
"""

import argparse
from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from training.scenes import colour, make_noise
from training.voices import STEP, Voice, load_voices, split_speakers

from cochannel_lib import RATE, paper_mixtures
from cochannel_lib.framing import STATE_FRAMES
from cochannel_lib.systems.quality import overlap_scores
from cochannel_lib.voicing import net
from cochannel_lib.voicing.overlap import Steadying

GRID = [(15, 25, 41), (0.6, 0.7, 0.8, 0.9, 0.95), (101, 201), (0.15, 0.25, 0.4, 0.5), (41, 67, 101)]


def in_a_room(sources: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Record talkers at their own distances from a microphone, with background noise."""
    signal = sum(colour(x, rng, True) * 10 ** (rng.normal(0, 4) / 20) for x in sources)
    signal += make_noise(len(signal), rng) * 10 ** (-rng.uniform(12, 35) / 20)
    return signal


def converse(voices: list[Voice], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Let three people talk for 30 s in a room. As in a transcript, a turn includes its pauses."""
    steps, second = 30 * RATE // STEP, RATE // STEP
    cast = [voices[k] for k in rng.choice(len(voices), 3, replace=False)]
    sources, turns = np.zeros((3, steps * STEP), np.float32), np.zeros((3, steps), bool)

    def speak(who: int, start: int, seconds: float) -> int:
        voice, length = cast[who], min(int(seconds * second), steps - start)
        spoken = voice.talking[:-length] & voice.talking[length:]
        first = rng.choice(np.flatnonzero(spoken))
        sources[who, start * STEP :][: length * STEP] = voice.signal[first * STEP :][
            : length * STEP
        ]
        turns[who, start : start + length] = True
        return start + length

    who, now = 0, 0
    while now < steps - 2 * second:
        end = speak(who, now, rng.uniform(2, 6))
        if rng.random() < 0.4:  # a few words from a listener
            speak((who + 2) % 3, rng.integers(now, end), rng.uniform(0.3, 1.5))
        who, now = (who + 1) % 3, max(now + second, end + int(rng.normal(-0.2, 1) * second))
    signal = in_a_room(list(sources), rng)
    return signal, STATE_FRAMES.split(turns.sum(axis=0).repeat(STEP) >= 2).mean(axis=1) > 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path, help="the corpus that net was trained on")
    _, validation = split_speakers(parser.parse_args().speech)
    rng = np.random.default_rng(0)
    voices = [v for v in load_voices(validation, (0.87, 1.0, 1.15)) if len(v.signal) > 8 * RATE]
    talks, truth = zip(*(converse(voices, rng) for _ in range(40)), strict=True)
    alone = [voice.signal for voice in load_voices(validation)]
    alone += [in_a_room([signal], rng) for signal in alone]
    clips = [x[k : k + 4 * RATE] for x in alone for k in range(0, len(x) - 4 * RATE, 4 * RATE)]
    mixtures = [one.signal for one in paper_mixtures(validation, count=120)]
    # Everything is laid end to end, far enough apart that no recording affects the next.
    chances = [np.pad(net.infer(x)["cochannel"], (0, 150)) for x in [*talks, *clips, *mixtures]]
    starts = np.cumsum([0, *map(len, chances[:-1])])
    truth = np.pad(truth, ((0, 0), (0, 150))).ravel()
    chance, rows = np.concatenate(chances), []
    for rule in (Steadying(*constants) for constants in product(*GRID)):
        said = rule.apply(chance) > 0.5
        flagged = 100 * np.logical_or.reduceat(said, starts)[len(talks) :]
        errors = {
            "alone": flagged[: len(clips)].mean(),
            "missed": 100 - flagged[len(clips) :].mean(),
        }
        rows.append(asdict(rule) | errors | dict(overlap_scores(truth, said[: len(truth)])))
    table = pd.DataFrame(rows).sort_values("f1", ascending=False).round(2)
    print("Best F1:", table.head(3), sep="\n")
    print(
        "Best F1 within the limits:",
        table.query("alone <= 1 & missed <= 1").head(5),
        sep="\n",
    )


if __name__ == "__main__":
    main()
