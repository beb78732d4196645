"""Write the students' notebooks, and print the book in _build/html, to _build/course."""

import io
import shutil
import sys
from pathlib import Path
from urllib.parse import urldefrag

import nbformat
from publish import BUILD, ROOT, browser
from publish.cells import for_students
from pypdf import PdfReader, PdfWriter
from pypdf.annotations import Link

PAGE_STYLE = """
@page {{
    size: A4;
    margin: 18mm 18mm 20mm;
    @bottom-center {{ content: counter(page); font: 9pt sans-serif; }}
}}
@page :first {{ counter-set: page {first}; }}
"""


def write_notebooks(source: Path, folder: Path) -> None:
    """Copy every chapter without its solutions."""
    folder.mkdir(parents=True)
    for path in sorted(source.glob("*.ipynb")):
        nbformat.write(for_students(nbformat.read(path, as_version=4)), folder / path.name)


def print_book(first: Path, pdf: Path) -> None:
    """Print a built page and those that follow it into one PDF, with a bookmark for each."""
    book, starts = PdfWriter(), {}
    with browser.chromium() as chromium:
        page = chromium.new_page(color_scheme="light", device_scale_factor=2)
        page.emulate_media(media="print")
        file: Path | None = first
        while file:
            browser.load(page, file)
            browser.unfold(page, ".solution")
            starts[page.url] = start = len(book.pages)
            page.add_style_tag(content=PAGE_STYLE.format(first=start + 1))
            printed = page.pdf(prefer_css_page_size=True, print_background=True, scale=0.8)
            title = page.locator("article h1").last.inner_text()
            book.append(PdfReader(io.BytesIO(printed)), outline_item=title)
            link = page.query_selector("link[rel=next]")
            file = link and file.parent / link.get_attribute("href")
    _link_inward(book, starts)
    book.add_metadata({"/Title": "Co-channel Speech"})
    book.write(pdf)


def _link_inward(book: PdfWriter, starts: dict[str, int]) -> None:
    """Replace links to files on this machine by links to where those files start in the PDF."""
    for number, sheet in enumerate(book.pages):
        for reference in list(sheet.get("/Annots", [])):
            note = reference.get_object()
            if (address := note.get("/A", {}).get("/URI", "")).startswith("file:"):
                sheet["/Annots"].remove(reference)
                del note["/A"]
                if (start := starts.get(urldefrag(address).url)) is not None:
                    book.add_annotation(number, Link(rect=note["/Rect"], target_page_index=start))


def main() -> None:
    first, course = BUILD / "html" / "book" / "welcome.html", BUILD / "course"
    if not first.exists():
        sys.exit("The book is not built yet; run `make course`, which builds it first.")
    shutil.rmtree(course, ignore_errors=True)
    write_notebooks(ROOT / "notebooks", course / "notebooks")
    shutil.make_archive(str(course / "notebooks"), "zip", course, "notebooks")
    try:
        print_book(first, course / "co-channel-speech.pdf")
    except FileNotFoundError as error:
        sys.exit(f"The notebooks are in {course}, but the PDF is not. {error}")
    print(f"The students' notebooks and the PDF are in {course}")


if __name__ == "__main__":
    main()
