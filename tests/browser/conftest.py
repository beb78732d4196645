"""Chromium, and the built book served on this machine with every other host blocked."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from publish import BUILD, browser

expect.set_options(timeout=60_000)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def chromium():
    """A browser whose microphone is its built-in fake."""
    with browser.chromium("--use-fake-device-for-media-stream") as running:
        yield running


@pytest.fixture(scope="session")
def book():
    """The folder of the built book: _build/html, or $COCHANNEL_HTML."""
    folder = Path(os.environ.get("COCHANNEL_HTML") or BUILD / "html").resolve()
    if not (folder / "notebooks").is_dir():
        pytest.fail(f"there is no book in {folder}; run `make book` first", pytrace=False)
    return folder


@pytest.fixture(scope="session")
def site(book):
    """The book's address. It is below the server's root, as it is on GitHub Pages."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=book.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{book.name}"
        server.shutdown()


@pytest.fixture
def problems():
    """What went wrong in the browser. The test fails if anything is left here."""
    found = []
    yield found
    assert not found


@pytest.fixture
def page(chromium, problems):
    """A tab that reports console errors, and requests to other hosts, to `problems`."""

    def refuse(route):
        problems.append(f"asked for {route.request.url}")
        route.abort()

    with chromium.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), refuse)
        context.set_default_timeout(60_000)
        tab = context.new_page()
        tab.on("pageerror", lambda error: problems.append(error.stack or error.message))
        tab.on("console", lambda line: line.type == "error" and problems.append(line.text))
        yield tab
