"""Build one page of the book into a folder of its own, and take screenshots of it.

Given a draft (NN-slug.md in MyST, or NN-slug.py in jupytext's percent format), this first writes
it to notebooks/NN-slug.ipynb. A notebook is formatted and stripped of outputs on the way.
"""

import argparse
import io
import subprocess
import sys
from contextlib import redirect_stderr
from pathlib import Path

import jupytext
import nbformat
from jupyter_book.sphinx import build_sphinx
from PIL import Image
from publish import BUILD, ROOT, browser
from publish.cells import for_git

SHEET_HEIGHT = 1900
PHONE_COLUMNS = 4


def store(source: Path) -> Path:
    """Write a draft or a notebook to the notebooks' folder, as it is kept in git."""
    formats = {".md": "md:myst", ".py": "py:percent", ".ipynb": "ipynb"}
    path = ROOT / "notebooks" / f"{source.stem}.ipynb"
    notebook = for_git(jupytext.read(source, fmt=formats[source.suffix]))
    nbformat.write(notebook, path)
    for command in (["format"], ["check", "--fix-only", "--select", "I"], ["check"]):
        subprocess.run([sys.executable, "-m", "ruff", *command, "--quiet", path], cwd=ROOT)
    return path


def build(path: Path, out: Path, *, trust_cache: bool) -> tuple[Path, bool]:
    """Build a page, print Sphinx's warnings, and give the HTML file and whether there were none."""
    page = path.relative_to(ROOT).with_suffix("").as_posix()
    with redirect_stderr(io.StringIO()) as log:
        status = build_sphinx(
            ROOT,
            out / "html",
            noconfig=True,
            path_config=ROOT / "_config.yml",
            confoverrides={
                "external_toc_path": (ROOT / "_toc.yml").as_posix(),
                "latex_individualpages": False,
                "preview_page": page,
                "preview_trusts_cache": trust_cache,
                "suppress_warnings": ["myst.domains", "etoc", "toc"],
            },
            filenames=[str(path)],
            freshenv=True,
            quiet=True,
        )
    warnings = [line for line in log.getvalue().splitlines(True) if "search index" not in line]
    sys.stderr.writelines(warnings)
    if status:
        sys.exit(1)
    return out / "html" / f"{page}.html", not warnings


def screenshot(html: Path, out: Path, *, phone: bool, dark: bool) -> bool:
    """Save a page as sheets, with its solutions open; give whether the console had no error."""
    errors: list[str] = []
    with browser.chromium() as chromium:
        page = chromium.new_page(
            viewport={"width": 390 if phone else 1400, "height": 900},
            color_scheme="dark" if dark else "light",
        )
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("requestfailed", lambda request: errors.append(f"could not load {request.url}"))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        browser.load(page, html)
        browser.unfold(page, ".solution")
        page.wait_for_timeout(700)
        box = page.locator("article.bd-article").bounding_box()
        png = page.screenshot(full_page=True, clip=box, timeout=120_000)
    whole = Image.open(io.BytesIO(png))
    columns = PHONE_COLUMNS if phone else 2
    name = ("phone" if phone else "desktop") + "-dark" * dark
    for old in out.glob(f"{name}-[0-9]*.png"):
        old.unlink()
    for number, top in enumerate(range(0, whole.height, SHEET_HEIGHT * columns), start=1):
        sheet = Image.new("RGB", ((whole.width + 10) * columns, SHEET_HEIGHT), "grey")
        for column in range(columns):
            y = top + column * SHEET_HEIGHT
            part = whole.crop((0, y, whole.width, max(y, min(y + SHEET_HEIGHT, whole.height))))
            sheet.paste(part, (column * (whole.width + 10), 0))
        sheet.save(file := out / f"{name}-{number}.png", compress_level=1)
        print(file)
    for error in errors:
        print(f"console error: {error}", file=sys.stderr)
    return not errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path, help="a draft, a notebook, or a page under book/")
    parser.add_argument("--out", type=Path, help="default: _build/preview/NAME")
    parser.add_argument("--shots", action="store_true", help="take screenshots")
    parser.add_argument("--phone", action="store_true", help="take them at a phone's width")
    parser.add_argument("--dark", action="store_true", help="take them in the dark theme")
    parser.add_argument(
        "--trust-cache", action="store_true", help="run again only if the page's own code changed"
    )
    args = parser.parse_args()
    path = args.page.resolve()
    if not path.is_file() or path.suffix not in (".md", ".py", ".ipynb", ".rst"):
        parser.error(f"{args.page} is not a page; name a .md, .py, .ipynb or .rst file")
    if not path.is_relative_to(ROOT / "book"):
        path = store(path)
    out = (args.out or BUILD / "preview" / path.stem).resolve()
    html, clean = build(path, out, trust_cache=args.trust_cache)
    print(html)
    if args.shots or args.phone or args.dark:
        clean &= screenshot(html, out, phone=args.phone, dark=args.dark)
    sys.exit(not clean)


if __name__ == "__main__":
    main()
