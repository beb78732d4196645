"""Fresh training scenes: pairs as the papers mix them, and talk as people record it."""

from dataclasses import dataclass, replace

import numpy as np
import soxr
from numpy.random import Generator

from cochannel_lib import RATE, conditions

from ..voices import STEP, Voice, bridge
from . import effects

PHASES = {
    0.0: {"pair": 0.54, "field": 0.39, "echo": 0.07},
    0.4: {"paper": 0.36, "pair": 0.18, "field": 0.40, "echo": 0.06},
    0.55: {"paper": 0.34, "pair": 0.11, "field": 0.31, "room": 0.19, "echo": 0.05},
}
"""From so far into a run, the share of scenes that each method of `Stage` makes.

Altered pairs teach a lot, but blur what real ones are like, so most give way to plainer ones.
"""

PLOTS = {"both": 0.14, "change": 0.25, "word": 0.27, "alone": 0.22, "brief": 0.08, "nobody": 0.04}
"""What happens in the field, and how often."""

WEIGHTS = {"commonvoice": 0.45, "an4": 0.35}
LOSSLESS_WEIGHT = 7
"""How often a second of speech is drawn for a pair. A codec blurs the faint detail that matters."""

BRIEF = 300
"""A turn shorter than this many steps (1.5 s) may be a murmur or a laugh."""

PAUSE = 60
"""A pause shorter than this many steps (0.3 s) counts as talk."""


@dataclass(frozen=True)
class Scene:
    """What the microphone hears, and its clean `sources`; `pitch` and `talking` go by `STEP`.

    `weights` say how much the scene counts in learning about voicing, and about who is talking.
    """

    signal: np.ndarray
    sources: np.ndarray
    pitch: np.ndarray
    talking: np.ndarray
    weights: tuple[float, float]


class Stage:
    """Draws scenes of so many steps from some voices and sounds."""

    def __init__(
        self, voices: list[Voice], sounds: dict[str, list[np.ndarray]], steps: int
    ) -> None:
        self.voices, self.sounds, self.steps = voices, sounds, steps
        self.speakers = np.array([voice.source.speaker for voice in voices])
        lengths = np.array([len(voice.pitch) for voice in voices])
        weights = [
            LOSSLESS_WEIGHT if _lossless(voice) else WEIGHTS.get(voice.source.corpus, 1)
            for voice in voices
        ]
        self.for_pairs = lengths * weights / (lengths @ weights)
        self.for_field = self.for_pairs + np.sqrt(lengths) / np.sqrt(lengths).sum()  # more talkers

    def draw(self, rng: Generator, done: float) -> Scene:
        """Draw any kind of scene, when a share `done` of the run is over."""
        kinds = PHASES[max(start for start in PHASES if start <= done)]
        return getattr(self, rng.choice(list(kinds), p=list(kinds.values())))(rng)

    def plain(self, rng: Generator, octaves: float = 0) -> Scene:
        """Mix two talkers at 0 dB, as the papers do."""
        cast = self._cast(self.for_pairs, rng)
        sources, pitch, talking = self._speak(cast, [(0, self.steps)] * 2, rng, octaves)
        return Scene(sources.sum(axis=0), sources, pitch, talking, (2, 0.2))

    def paper(self, rng: Generator) -> Scene:
        """Vary a plain pair a little, in speed, TIR and noise."""
        scene = self.plain(rng, 0.15)
        scene.sources[1] *= 10 ** (rng.normal(0, 1.5) / 20)
        signal = scene.sources.sum(axis=0)
        if rng.random() < 0.22:
            signal = conditions.noise(signal, rng, rng.triangular(2, 10, 22))
        return replace(scene, signal=signal)

    def pair(self, rng: Generator) -> Scene:
        """Mix two talkers, each with their own microphone and background, at any TIR."""
        cast = self._cast(self.for_pairs, rng)
        sources, pitch, talking = self._speak(cast, [(0, self.steps)] * 2, rng, 0.35)
        for source, voice in zip(sources, cast, strict=True):
            if rng.random() < 0.55:
                source[:] = effects.colour(source, rng, 4)
            if rng.random() < (0.2 if _lossless(voice) else 0.4):  # it counts in the TIR
                source += effects.background(len(source), rng)
        sources[1] *= 10 ** (rng.normal(0, rng.choice([1.5, 1.5, 3, 8])) / 20)
        signal, kind = sources.sum(axis=0), rng.random()
        if kind < 0.2:
            signal = conditions.noise(signal, rng, rng.triangular(2, 10, 22))
        elif kind < 0.24:
            signal = conditions.add(signal, rng, rng.uniform(8, 35), self._noise(rng))
        return Scene(effects.transmit(signal, rng, 0.13), sources, pitch, talking, (1, 0.2))

    def field(self, rng: Generator) -> Scene:
        """Record a plot in a room or on a line, with whatever else is heard there."""
        plot = rng.choice(list(PLOTS), p=list(PLOTS.values()))
        turns = _turns(plot, self.steps, rng)
        sources, pitch, talking = self._speak(self._cast(self.for_field, rng), turns, rng, 0.6)
        if plot in ("both", "word") and rng.random() < 0.15:  # a third talker joins the second
            third, _, also = self._speak(self._cast(self.for_field, rng), turns, rng, 0.6)
            sources[1] += third[1] * effects.below(rng, 0, 8)
            talking[1] |= also[1]
        for source, (start, stop) in zip(sources, turns, strict=False):
            if stop - start < BRIEF and rng.random() < 0.4:
                source[:] = rng.choice([effects.murmur, effects.laugh])(source, rng)
        on_line = rng.random() < 0.12
        if on_line:  # which sends digital silence between words
            gates = [np.convolve(row, np.hanning(7) / 3, "same") for row in talking]
            sources *= np.repeat(gates, STEP, axis=1)
        gain_db = np.clip(rng.normal(0, rng.choice([3, 9])), -18, 18)
        sources *= np.array([[10 ** (gain_db / 40)], [10 ** (-gain_db / 40)]])
        heard = [
            effects.colour(x, rng, 4) if x.any() and rng.random() < 0.4 else x for x in sources
        ]
        if on_line or rng.random() < 0.42:
            signal = sum(heard)
        elif len(turns) < 2 or rng.random() < 0.5:
            signal = conditions.convolve(sum(heard), self._room(rng))
        else:
            signal = sum(conditions.convolve(x, self._room(rng)) for x in heard)
        if rng.random() < 0.22:
            signal = conditions.echo(signal, rng, rng.uniform(8, 24))
        others = [(0.1 if on_line else 0.55, self._noise, 6, 34), (0.22, self._music, 6, 24)]
        for chance, sound, least_db, most_db in others:
            if rng.random() < (chance if turns else 0.6):
                other = effects.unit(sound(rng), len(signal))
                signal = signal + other * effects.below(rng, least_db, most_db)
        if not on_line:
            signal = signal + rng.standard_normal(len(signal), "f4") * effects.below(rng, 30, 80)
        signal = effects.transmit(signal, rng, 0.7 if on_line else 0.2)
        return Scene(signal, sources, pitch, talking, (0.35, 1))

    def room(self, rng: Generator) -> Scene:
        """Let talkers of like level share a room, whose tail is easily taken for another."""
        plot = rng.choice(["change", "word", "alone", "both"], p=[0.45, 0.3, 0.15, 0.1])
        cast, turns = self._cast(self.for_field, rng), _turns(plot, self.steps, rng)
        sources, pitch, talking = self._speak(cast, turns, rng, 0.35)
        sources[1] *= 10 ** (rng.normal(0, 4) / 20)
        signal = conditions.convolve(sources.sum(axis=0), self._room(rng))
        signal = signal + effects.unit(self._noise(rng), len(signal)) * effects.below(rng, 12, 32)
        return Scene(effects.transmit(signal, rng, 0.05), sources, pitch, talking, (0.2, 1.5))

    def echo(self, rng: Generator) -> Scene:
        """Add a distinct echo to dry talk. Nothing else sounds so like a pair without being one."""
        plot = rng.choice(["alone", "change", "word"], p=[0.8, 0.1, 0.1])
        cast, turns = self._cast(self.for_field, rng), _turns(plot, self.steps, rng)
        sources, pitch, talking = self._speak(cast, turns, rng, 0.35)
        signal = effects.colour(sources.sum(axis=0), rng, 3)
        signal = conditions.echo(signal, rng, rng.uniform(9, 20))
        signal = conditions.noise(signal, rng, rng.uniform(25, 70))
        return Scene(effects.transmit(signal, rng, 0.2), sources, pitch, talking, (0, 1))

    def _cast(self, weights: np.ndarray, rng: Generator) -> list[Voice]:
        first = rng.choice(len(weights), p=weights / weights.sum())
        others = weights * (self.speakers != self.speakers[first])
        return [self.voices[first], self.voices[rng.choice(len(others), p=others / others.sum())]]

    def _speak(
        self, cast: list[Voice], turns: list[tuple[int, int]], rng: Generator, octaves: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Fill each talker's turn with an excerpt at unit level: sources, pitch and talking.

        A change of speed, by at most so many `octaves`, makes in effect a new talker.
        """
        sources = np.zeros((2, self.steps * STEP), np.float32)
        pitch, sounding = np.zeros((2, self.steps), np.float32), np.zeros((2, self.steps), bool)
        for talker, (voice, (start, stop)) in enumerate(zip(cast, turns, strict=False)):
            speed = 1 if rng.random() < 0.3 else 2 ** (octaves * rng.triangular(-1, 0, 1))
            first, last = _excerpt(
                voice, int((stop - start) * speed), stop - start < self.steps, rng
            )
            spoken = voice.signal[first * STEP : last * STEP]
            spoken = spoken if speed == 1 else soxr.resample(spoken, RATE * speed, RATE, "MQ")
            length = min(len(spoken) // STEP, self.steps - start)
            if start == 0 < self.steps - stop:  # it began before the scene did
                start = max(0, stop - length)
            there = first + ((np.arange(length) + 0.5) * speed).astype(int)
            pitch[talker, start : start + length] = voice.pitch[there] * speed
            sounding[talker, start : start + length] = voice.sounding[there]
            level = voice.signal[max(0, first - 100) * STEP : (last + 100) * STEP].std() + 1e-9
            own = sources[talker, start * STEP : (start + length) * STEP]
            own += spoken[: len(own)] * (float(rng.choice([-1, 1])) / level)
            if length < self.steps - 2:
                own[: 2 * STEP] *= np.linspace(0, 1, 2 * STEP)
                own[-2 * STEP :] *= np.linspace(1, 0, 2 * STEP)
        return sources, pitch, bridge(sounding, PAUSE)

    def _room(self, rng: Generator) -> np.ndarray:
        if self.sounds["rooms"] and rng.random() < 0.65:
            response = self.sounds["rooms"][rng.integers(len(self.sounds["rooms"]))].copy()
            response[80:] *= rng.uniform(0.8, 3)  # as if farther from the microphone
            return response
        return conditions.simulate_room(rng, rng.uniform(-4, 14), rng.uniform(0.15, 0.8))

    def _noise(self, rng: Generator) -> np.ndarray:
        if self.sounds["noise"] and rng.random() < 0.6:
            return self._recorded("noise", rng)
        return effects.simulate_noise(self.steps * STEP, rng)

    def _music(self, rng: Generator) -> np.ndarray:
        if self.sounds["music"] and rng.random() < 0.85:
            return self._recorded("music", rng)
        return conditions.simulate_music(self.steps * STEP, rng)

    def _recorded(self, kind: str, rng: Generator) -> np.ndarray:
        """Take a stretch of a recording, up to half an octave higher or lower."""
        sound, speed = (
            self.sounds[kind][rng.integers(len(self.sounds[kind]))],
            2 ** rng.uniform(-0.5, 0.5),
        )
        length = int(self.steps * STEP * speed) + 2
        first = rng.integers(max(1, len(sound) - length))
        return soxr.resample(sound[first : first + length], RATE * speed, RATE, "QQ")


def _lossless(voice: Voice) -> bool:
    return voice.source.path.suffix.lower() in (".flac", ".wav")


def _turns(plot: str, steps: int, rng: Generator) -> list[tuple[int, int]]:
    """Say when each talker has the floor."""
    whole, start = (0, steps), int(rng.integers(steps // 10, steps * 4 // 5))
    few_words = (start, min(steps, start + 50 + int(250 * rng.random() ** 2)))
    earlier = (0, int(np.clip(start + rng.integers(-150, 250), 50, steps)))
    return {
        "both": [whole, whole],
        "change": [earlier, (start, steps)],
        "word": [whole, few_words],
        "alone": [whole],
        "brief": [[few_words, earlier, (start, steps)][rng.integers(3)]],
        "nobody": [],
    }[plot]


def _excerpt(voice: Voice, length: int, turn: bool, rng: Generator) -> tuple[int, int]:
    """Choose some steps. A `turn` is centred on voicing, and starts and ends at quiet moments."""
    total = len(voice.pitch)
    firsts = rng.integers(max(1, total - length), size=8)
    if not turn or total <= length:
        return firsts[0], min(total, firsts[0] + length + 1)
    first = firsts[np.argmax(voice.pitch[firsts + length // 2] > 0)]

    def quietest(near: int) -> int:
        reach = min(40, length // 4)
        low = max(0, near - reach)
        return low + int(voice.power[low : near + reach].argmin())

    return quietest(first), quietest(first + length)
