"""The invented sample papers, set as PDFs so that the demo reads them as it would any others."""

import ctypes
import textwrap
import tomllib
from pathlib import Path

from pydantic import BaseModel

SCHEME_FILE = Path(__file__).with_name("scheme.toml")
_NOTICE = "An invented paper, written for the Tagwright demo"


class Sample(BaseModel):
    title: str
    abstract: str
    methods: str
    results: str
    labels: dict[str, list[str]]
    checked: bool = False


def write_samples(folder: Path) -> dict[str, Sample]:
    """Writes the sample PDFs, and returns the samples by file name."""
    listed = tomllib.loads(Path(__file__).with_name("papers.toml").read_text(encoding="utf-8"))["papers"]
    samples = {f"invented-{number}.pdf": Sample(**entry) for number, entry in enumerate(listed, start=1)}
    folder.mkdir(parents=True, exist_ok=True)
    for name, sample in samples.items():
        _write_pdf(folder / name, sample)
    return samples


def _write_pdf(path: Path, sample: Sample) -> None:
    import pypdfium2
    import pypdfium2.raw as pdfium

    lines = [(sample.title, b"Times-Bold", 18, 0), (_NOTICE, b"Times-Italic", 11, 26)]
    for heading, text in (("Abstract", sample.abstract), ("1 Methods", sample.methods), ("2 Results", sample.results)):
        lines.append((heading, b"Times-Bold", 13, 36))
        wrapped = textwrap.wrap(text, 92, break_on_hyphens=False)
        lines += [(line, b"Times-Roman", 11, 14 if number else 20) for number, line in enumerate(wrapped)]
    document = pypdfium2.PdfDocument.new()
    page, y = document.new_page(595, 842), 740
    for text, font, size, step in lines:
        y -= step
        line = pdfium.FPDFPageObj_NewTextObj(document, font, size)
        encoded = ctypes.create_string_buffer(f"{text}\0".encode("utf-16-le"))
        pdfium.FPDFText_SetText(line, ctypes.cast(encoded, pdfium.FPDF_WIDESTRING))
        pdfium.FPDFPageObj_Transform(line, 1, 0, 0, 1, 72, y)
        pdfium.FPDFPage_InsertObject(page, line)
    page.gen_content()
    document.save(path)
    document.close()
