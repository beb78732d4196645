"""Fresh training scenes: nobody, one talker or two, through rooms, noise, bands and codecs."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
from scipy.fft import irfft, rfft, rfftfreq

from cochannel_lib import RATE

from .voices import STEP, Voice

PLOTS = {"overlap": 0.62, "turns": 0.19, "alone": 0.16, "nobody": 0.03}
CODECS = (
    ("WAV", "GSM610", 8000),
    ("WAV", "ULAW", 8000),
    ("MP3", "MPEG_LAYER_III", RATE),
    ("OGG", "OPUS", RATE),
)


@dataclass(frozen=True)
class Scene:
    """What the microphone hears, and its two `sources`; `pitch` and `talking` go by `STEP`."""

    signal: np.ndarray
    sources: np.ndarray
    pitch: np.ndarray
    talking: np.ndarray


def make_scene(
    voices: list[Voice],
    rng: np.random.Generator,
    samples: int,
    plots: dict[str, float] = PLOTS,
    backgrounds: float = 0.0,
) -> Scene:
    """Draw a scene of so many samples, a multiple of `STEP`.

    A share `backgrounds` of the talkers bring a noise of their own, which counts in the TIR.
    """
    steps = samples // STEP
    plot = rng.choice(list(plots), p=list(plots.values()))
    sources = np.zeros((2, samples), np.float32)
    pitch, talking = np.zeros((2, steps), np.float32), np.zeros((2, steps), bool)
    reverberant = rng.random() < (0.12 if plot == "overlap" else 0.35)
    for talker, (start, stop) in enumerate(_turns(plot, steps, rng)):
        voice = voices[rng.integers(len(voices))]
        length = min(stop - start, len(voice.pitch))
        first = rng.integers(len(voice.pitch) - length + 1)
        here, there = slice(start, start + length), slice(first, first + length)
        pitch[talker, here], talking[talker, here] = voice.pitch[there], voice.talking[there]
        spoken = voice.signal[there.start * STEP : there.stop * STEP] * rng.choice([-1, 1])
        sources[talker, here.start * STEP : here.stop * STEP] = spoken
        if reverberant or rng.random() < 0.5:
            sources[talker] = colour(sources[talker], rng, reverberant)
        if rng.random() < backgrounds:
            sources[talker] += _background(samples, rng)
    sources[1] *= 10 ** (rng.normal(0, rng.choice([2.5, 2.5, 8])) / 20)
    signal = sources.sum(axis=0)
    if rng.random() < (0.8 if plot == "nobody" or reverberant else 0.22):
        # A rumble or a hum that belongs to nobody would teach the opposite of `backgrounds`.
        white = backgrounds and plot == "overlap" and not reverberant and rng.random() < 0.7
        noise = rng.standard_normal(samples, np.float32) if white else make_noise(samples, rng)
        signal += noise * 10 ** (-rng.uniform(3, 35) / 20)
    return Scene(_transmit(signal, rng), sources, pitch, talking)


def _turns(plot: str, steps: int, rng: np.random.Generator) -> list[tuple[int, int]]:
    """Say when each talker has the floor."""
    whole = (0, steps)
    if plot != "turns":
        return {"overlap": [whole, whole], "alone": [whole], "nobody": []}[plot]
    start = int(rng.integers(steps // 8, steps * 3 // 4))
    if rng.random() < 0.5:  # a word or two while the other goes on
        return [whole, (start, min(steps, start + int(rng.integers(50, 250))))]
    return [(0, int(np.clip(start + rng.integers(-100, 200), 40, steps))), (start, steps)]


def _random_response(hertz: np.ndarray, rng: np.random.Generator, spread_db: float) -> np.ndarray:
    knots = np.array([0, 120, 250, 500, 1000, 2000, 4000, 8000])
    gains = 10 ** (rng.normal(0, spread_db, len(knots)) / 20)
    return np.interp(hertz, knots, gains).astype(np.float32)


def colour(source: np.ndarray, rng: np.random.Generator, reverberant: bool) -> np.ndarray:
    """Pass a talker through another microphone, and perhaps a room, keeping the level."""
    size = len(source)
    spectrum = rfft(source) * _random_response(rfftfreq(size, 1 / RATE), rng, 4)
    if reverberant:
        decay = np.logspace(0, -3, int(RATE * rng.uniform(0.15, 0.7)))
        room = (rng.standard_normal(len(decay)) * decay).astype(np.float32)
        room[: rng.integers(30, 200)] = 0
        room *= 10 ** (-rng.uniform(-3, 16) / 20) / np.linalg.norm(room)
        room[0] = 1
        spectrum *= rfft(room, size)
    coloured = irfft(spectrum, size)
    return coloured * (source.std() / (coloured.std() + 1e-9))


def make_noise(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Make white or coloured noise, knocks, a hum or a tone, of unit power."""
    noise = rng.standard_normal(samples, np.float32)
    kind = rng.random()
    if kind < 0.5:
        hertz = rfftfreq(samples, 1 / RATE)
        slope = (hertz + rng.uniform(5, 300)).astype(np.float32) ** -rng.uniform(0, 1.3)
        noise = irfft(rfft(noise) * slope * _random_response(hertz, rng, 5), samples)
        if kind < 0.1:  # knocks and rustles
            noise *= np.exp(np.repeat(rng.normal(0, 1.5, samples // 800 + 1), 800)[:samples])
    elif kind < 0.65:
        base = rng.choice(
            [50, 60, 100, 120, *np.geomspace(60, 2000, 500)[rng.integers(500, size=4)]]
        )
        cycles = (np.arange(samples) * base / RATE % 1).astype(np.float32)
        noise *= 10 ** -rng.uniform(0.5, 5)
        for harmonic in range(1, rng.choice([2, 4, 10])):
            noise += rng.random() * np.sin(2 * np.pi * (harmonic * cycles + rng.random()))
    return noise / noise.std()


def _background(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Make the rumble, mains hum or hiss of one talker's recording."""
    kind = rng.random()
    if kind < 0.25:
        time = np.arange(samples, dtype=np.float32) / RATE
        phase = float(2 * np.pi * rng.choice([50, 60, 60]) * rng.normal(1, 0.003)) * time
        gains = [1, *10 ** -rng.uniform(0.3, 2, 2)]
        hum = sum(float(g) * np.sin(k * phase + 7 * rng.random()) for k, g in enumerate(gains, 1))
        return hum * 10 ** (-rng.uniform(9, 35) / 20)
    hertz = rfftfreq(samples, 1 / RATE).astype(np.float32)
    if kind < 0.7:
        shape, below_db = 1 / (1 + (hertz / rng.uniform(8, 80)) ** 2), rng.uniform(12, 35)
    else:
        slope = (hertz + rng.uniform(20, 300)) ** -rng.uniform(0.2, 1.2)
        shape, below_db = slope * _random_response(hertz, rng, 5), rng.uniform(18, 42)
    spectrum = rng.standard_normal(2 * len(hertz), np.float32).view(np.complex64) * shape
    noise = irfft(spectrum * (hertz > 2), samples)
    return noise * (10 ** (-below_db / 20) / noise.std())


def _transmit(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Send some scenes through a narrow band or a codec."""
    kind = rng.random()
    if kind < 0.2:
        hertz = rfftfreq(len(signal), 1 / RATE).astype(np.float32)
        low, high = (rng.uniform(150, 350), 3400) if kind < 0.07 else (1, rng.uniform(3600, 3900))
        band = np.clip((high - hertz) / 200 + 1, 0, 1) * np.clip(hertz / low, 0, 1) ** 4
        return irfft(rfft(signal) * band, len(signal))
    if kind < 0.23:
        container, codec, rate = CODECS[rng.integers(len(CODECS))]
        quality = {"compression_level": rng.uniform(0.7, 0.97)} if rate == RATE else {}
        file = io.BytesIO()
        sent = soxr.resample(signal, RATE, rate) * (0.5 / (np.abs(signal).max() + 1e-9))
        soundfile.write(file, sent, rate, codec, format=container, **quality)
        file.seek(0)
        received = soxr.resample(soundfile.read(file, dtype="float32")[0], rate, RATE)
        return np.resize(received, len(signal))
    return signal
