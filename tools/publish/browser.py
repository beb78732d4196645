"""Opening built pages in Chromium, for screenshots, the PDF and tests."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
NO_BROWSER = (
    "Chromium was not found. Install it (`apt install chromium`, or `python -m playwright install "
    "chromium` in the project's environment), or set CHROMIUM to the path of Chrome or Edge."
)


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    """Start ``$CHROMIUM``, else the one on the path, else Playwright's own."""
    with sync_playwright() as playwright:
        candidates = [os.environ.get("CHROMIUM"), *NAMES, playwright.chromium.executable_path]
        path = next(filter(None, (shutil.which(name) for name in candidates if name)), None)
        if path is None:
            raise FileNotFoundError(NO_BROWSER)
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        try:
            yield browser
        finally:
            browser.close()


def load(page: Page, file: Path | str) -> None:
    """Open a built page, by its path or address, and wait for its maths and widgets."""
    page.goto(file if isinstance(file, str) else file.resolve().as_uri(), timeout=120_000)
    page.evaluate(
        "async () => { await window.MathJax?.startup?.promise; await document.fonts.ready }"
    )
    page.wait_for_function(
        """() => [...document.querySelectorAll('script[type$="widget-view+json"]')]
            .every(script => script.previousElementSibling?.querySelector(':scope > * > *'))""",
        timeout=120_000,
    )


def unfold(page: Page, selector: str) -> None:
    """Open the folded parts of a page that match a CSS selector."""
    page.eval_on_selector_all(
        selector, "all => all.forEach(e => { e.open = true; e.classList.remove('toggle-hidden') })"
    )
