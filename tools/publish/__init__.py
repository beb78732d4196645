"""Turning the notebooks into the published book and the course. CONTRIBUTING.md has the map."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "_build"
