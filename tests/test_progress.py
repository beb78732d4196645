"""Bars appear on a terminal alone, and change nothing that passes through them."""

import io
import sys

import pytest
import tqdm

from cochannel_lib import progress

PIECES = [[0] * 20, [1] * 20]


@pytest.mark.parametrize(
    ("terminal", "parent", "shown"), [(True, None, True), (False, None, False), (True, 1, False)]
)
def test_a_bar_needs_a_terminal_to_itself(monkeypatch, terminal, parent, shown):
    screen, bar = io.StringIO(), tqdm.tqdm
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "parent_process", lambda: parent)
    at_once = {"delay": 0, "mininterval": 0}
    monkeypatch.setattr(tqdm, "tqdm", lambda *what, **how: bar(*what, **how | at_once))
    assert list(progress.progress(PIECES, "counting")) == PIECES
    assert list(progress.with_progress(PIECES, 4, 10, "hearing")) == PIECES
    for text in ("counting", "2/2", "hearing", "4/4"):
        assert (text in screen.getvalue()) == shown
