"""Group names in other scripts than Latin, and the isolation of right-to-left names."""

import re
import subprocess

import pytest
from pypdf import PdfReader
from support.report_scenarios import MULTISCRIPT_GROUP_NAMES

from square_ai.messages.bidi import isolate_rtl_text

HEBREW, ARABIC = MULTISCRIPT_GROUP_NAMES[:2]
FIRST_STRONG_ISOLATE, POP_DIRECTIONAL_ISOLATE = "\u2068", "\u2069"


def find_word_position(bounding_boxes, substring):
    """Return (line, x) of the first word that contains `substring` in the output of `pdftotext -bbox`."""
    words = re.findall(r'xMin="([\d.]+)".*?yMax="([\d.]+)">(.*)</word>', bounding_boxes)
    x, y = next((float(x), float(y)) for x, y, word in words if substring in word)
    return round(y / 20), x


def test_pdf_contains_names_in_cyrillic_greek_and_chinese(multiscript_dossier):
    pages = PdfReader(multiscript_dossier.files["dossier.pdf"]).pages
    text = "".join(page.extract_text() for page in pages)
    assert [name for name in ("Жители", "Ελληνικά", "汉族") if name not in text] == []


def test_pdf_count_follows_its_hebrew_group_name(multiscript_dossier, require_executable):
    command = [
        require_executable("pdftotext"),
        "-f",
        "2",
        "-l",
        "2",
        "-bbox",
        multiscript_dossier.files["dossier.pdf"],
        "-",
    ]
    bounding_boxes = subprocess.check_output(command, text=True)
    assert find_word_position(bounding_boxes, HEBREW[0]) < find_word_position(bounding_boxes, "(430")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("20% of “a” (1 of 5)", "20% of “a” (1 of 5)"),
        (f"{HEBREW} 2 × {ARABIC}", f"[{HEBREW} 2] × [{ARABIC}]"),
        (f"of “{HEBREW} 2” (1 of 5)", f"of “[{HEBREW} 2]” (1 of 5)"),
        (f"g = {ARABIC} (1), and h = {HEBREW} 2", f"g = [{ARABIC} (1)], and h = [{HEBREW} 2]"),
        (f"for {HEBREW} 45% of all", f"for [{HEBREW}] 45% of all"),
        ("of “\u202eab” (1 of 5)", "of “[\u202eab]” (1 of 5)"),
    ],
)
def test_isolate_rtl_text_isolates_only_names(text, expected):
    """In `expected`, square brackets stand for the two isolate characters."""
    isolated_text = re.sub("<[^>]+>", "", isolate_rtl_text(f"<p>{text}</p>"))
    assert isolated_text.replace(FIRST_STRONG_ISOLATE, "[").replace(POP_DIRECTIONAL_ISOLATE, "]") == expected
