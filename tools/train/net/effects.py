"""What is done to the sound of a training scene, beyond the library's `conditions`."""

import numpy as np
import soxr
from numpy.random import Generator
from scipy.fft import irfft, rfft, rfftfreq

from cochannel_lib import RATE, conditions

from ..voices import STEP, STEPS


def below(rng: Generator, least_db: float, most_db: float) -> float:
    return 10 ** (-rng.uniform(least_db, most_db) / 20)


def unit(sound: np.ndarray, samples: int) -> np.ndarray:
    sound = np.resize(sound, samples)
    return sound / (sound.std() + 1e-6)


def _response(hertz: np.ndarray, rng: Generator, spread_db: float) -> np.ndarray:
    knots = np.array([30, 70, 130, 250, 500, 1000, 2000, 4000, 8000])
    gains = 10 ** (rng.normal(0, spread_db, len(knots)) / 20)
    return np.interp(hertz, knots, gains).astype(np.float32)


def colour(source: np.ndarray, rng: Generator, spread_db: float) -> np.ndarray:
    """Pass a talker through another microphone, keeping the level."""
    response = _response(rfftfreq(len(source), 1 / RATE), rng, spread_db)
    coloured = irfft(rfft(source) * response, len(source))
    return coloured * (source.std() / (coloured.std() + 1e-9))


def murmur(source: np.ndarray, rng: Generator) -> np.ndarray:
    """Say the words with closed lips, like a listener's "mm-hm"."""
    hertz = rfftfreq(len(source), 1 / RATE).astype("f4")
    hummed = irfft(rfft(source) / (1 + (hertz / rng.uniform(300, 700)) ** 2), len(source))
    return hummed * (0.7 * source.std() / (hummed.std() + 1e-9))


def laugh(source: np.ndarray, rng: Generator) -> np.ndarray:
    """Break the words into about five breathy bursts a second."""
    cycles = np.arange(len(source)) / RATE * rng.uniform(4, 6.5) + rng.random()
    breath = colour(rng.standard_normal(len(source), "f4"), rng, 8) * below(rng, 4, 18)
    breath *= np.repeat(np.sqrt(STEPS.power(source)), STEP)
    return (source + breath) * (0.15 + 1.5 * np.sin(np.pi * cycles) ** 4)


def _shaped(shape: np.ndarray, rng: Generator) -> np.ndarray:
    """Make noise of unit power, whose spectrum has that shape."""
    noise = irfft(rng.standard_normal(2 * len(shape), "f4").view("c8") * shape.astype("f4"))
    return noise / noise.std()


def simulate_noise(samples: int, rng: Generator) -> np.ndarray:
    """Make white or coloured noise, knocks, a hum or a tone."""
    hertz, kind = rfftfreq(samples, 1 / RATE).astype("f4"), rng.random()
    if kind < 0.7:
        slope = (hertz + rng.uniform(5, 300)) ** -rng.uniform(0, 1.3)
        noise = _shaped(slope * _response(hertz, rng, 5), rng)
        if kind < 0.15:  # knocks and rustles
            noise *= np.exp(np.repeat(rng.normal(0, 1.5, samples // 800 + 1), 800)[:samples])
        return noise
    noise = rng.standard_normal(samples, "f4")
    if kind < 0.85:
        base = rng.choice([50, 60, 100, 120, *(60 * 2 ** rng.uniform(0, 5, 4))])
        cycles = (np.arange(samples) * base / RATE % 1).astype("f4")
        noise *= below(rng, 10, 100)
        for harmonic in range(1, rng.choice([2, 4, 10])):
            noise += rng.random() * np.sin(2 * np.pi * (harmonic * cycles + rng.random()))
    return noise


def background(samples: int, rng: Generator) -> np.ndarray:
    """Make the rumble, mains hum or hiss of one talker's recording."""
    hertz, kind = rfftfreq(samples, 1 / RATE).astype("f4"), rng.random()
    if kind < 0.25:
        time = np.arange(samples, dtype="f4") / RATE
        phase = float(2 * np.pi * rng.choice([50, 60, 60]) * rng.normal(1, 0.003)) * time
        gains = [1, below(rng, 6, 40), below(rng, 6, 40)]
        hum = sum(gain * np.sin(k * phase + 7 * rng.random()) for k, gain in enumerate(gains, 1))
        return hum * below(rng, 12, 38)
    if kind < 0.7:
        return _shaped((hertz > 2) / (1 + (hertz / rng.uniform(8, 80)) ** 2), rng) * below(
            rng, 14, 38
        )
    slope = (hertz > 2) * (hertz + rng.uniform(20, 300)) ** -rng.uniform(0.2, 1.2)
    return _shaped(slope * _response(hertz, rng, 5), rng) * below(rng, 20, 44)


def transmit(signal: np.ndarray, rng: Generator, narrow: float) -> np.ndarray:
    """Clip a few scenes, and send a share `narrow` of them at 8 kHz or through a codec."""
    if rng.random() < 0.04:
        signal = conditions.clipping(signal, rng, rng.uniform(3, 18))
    if rng.random() > narrow:
        return signal
    if rng.random() < 0.45:
        signal = conditions.telephone(signal, rng)
    if rng.random() < 0.45:
        name = rng.choice(["ulaw", "gsm", "mp3", "opus"], p=[0.75, 0.15, 0.06, 0.04])
        return conditions.codec(signal, rng, name)
    return soxr.resample(soxr.resample(signal, RATE, 8000), 8000, RATE)
