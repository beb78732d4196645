"""Choose the constants of `voicing.overlap.Steadying` on conversations of validation speakers.

    python -m tools.train.net.tune_overlap SPEECH... --sounds SOUNDS

A rule must seldom flag a lone talker and seldom miss a mixture. Many such rules have about the best
overlap F1, averaged over the kinds of conversation. Of those, it prints first the one that misses
least, since people's real turns have more pauses in them than these talks' phrases do.
"""

import argparse
from collections.abc import Iterable
from dataclasses import asdict
from itertools import product
from pathlib import Path

import pandas as pd

from cochannel_lib.framing import STATE_FRAMES
from cochannel_lib.voicing import net
from cochannel_lib.voicing.overlap import Steadying

from ..talks import Talk, make_talks, read_speakers

GRID = [(15, 25, 41), (0.4, 0.5, 0.6, 0.7, 0.8), (51, 101, 201), (0.2, 0.3, 0.4), (21, 41, 67)]
CONVERSATIONS = ["clean", "phone", "room", "trio", "call", "meeting"]
LIMITS = "false_overlap <= 2 & missed <= 2.5"
"""In percent: of the time of the worst kind of lone talker, and of the mixtures."""

TIE = 2
"""A rule this many points of F1 below the best is about as good."""

APART = 200
"""Talks are laid end to end, with so many frames between them that none affects the next."""


def listen(talks: Iterable[Talk], model: Path = net.MODEL) -> pd.DataFrame:
    """Give a row for each frame: its ``talk`` and ``kind``, net's ``chance``, and the truth."""
    tables = []
    for number, talk in enumerate(talks):
        chance = net.infer(talk.signal, model=model)["cochannel"]
        times = STATE_FRAMES.times(len(chance))[:, None]
        talking = (times >= talk.turns["start_s"].values) & (times < talk.turns["end_s"].values)
        columns = {"talk": number, "kind": talk.kind, "both": talking.sum(axis=1) > 1}
        tables.append(pd.DataFrame(columns | {"chance": chance}))
        tables.append(
            pd.DataFrame({"talk": -1, "kind": "", "both": False, "chance": [0.0] * APART})
        )
    return pd.concat(tables, ignore_index=True).astype({"kind": "category"})


def score(rule: Steadying, frames: pd.DataFrame) -> dict[str, float]:
    said = rule.apply(frames["chance"]) > 0.5
    flags = pd.DataFrame({"said": said, "both": frames["both"], "hit": said & frames["both"]})
    share = 100 * flags.groupby(frames["kind"], observed=True).mean()
    f1 = (200 * share["hit"] / (share["said"] + share["both"]))[CONVERSATIONS]
    found = flags["said"][frames["kind"] == "mixture"].groupby(frames["talk"]).any()
    return {
        "f1": f1.mean(),
        "recall": (100 * share["hit"] / share["both"])[CONVERSATIONS].mean(),
        **f1,
        "false_overlap": share["said"].filter(like="lone").max(),
        "missed": 100 - 100 * found.mean(),
    }


def tune(frames: pd.DataFrame) -> pd.DataFrame:
    """Score every rule of `GRID`, the best F1 first."""
    rules = (Steadying(*constants) for constants in product(*GRID))
    table = pd.DataFrame(asdict(rule) | score(rule, frames) for rule in rules)
    return table.sort_values("f1", ascending=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path, nargs="+", help="the corpora that net was trained on")
    parser.add_argument("--sounds", type=Path, required=True, help="has rooms, noise and music")
    parser.add_argument("--model", type=Path, default=net.MODEL)
    options = parser.parse_args()
    talks = make_talks(read_speakers(options.speech, validation=True), options.sounds)
    table = tune(listen(talks, options.model)).round(2)
    print("Best F1:", table.head(3).to_string(), sep="\n")
    allowed = table.query(LIMITS)
    tied = allowed[allowed["f1"] >= allowed["f1"].max() - TIE]
    print("Within the limits:", tied.nlargest(5, "recall").to_string(), sep="\n")


if __name__ == "__main__":
    main()
