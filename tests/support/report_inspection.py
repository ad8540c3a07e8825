"""Inspecting a rendered dossier: its text, links and page layout."""

import re
from html import unescape

from weasyprint.formatting_structure import boxes

HEADING_TAGS = {"h2", "h3", "h4", "h5", "caption", "figcaption"}


def extract_text(html, chapter=None):
    """Return the visible text of `html`, or of its section `chapter`, with whitespace collapsed."""
    pattern = rf'<section id="{chapter}".*?</section>' if chapter else "<body>.*"
    inline = re.sub(r"</?(code|a)\b[^>]*>", "", re.search(pattern, html, re.S).group())
    return " ".join(unescape(re.sub("<[^>]+>", " ", inline)).split())


def assert_links_resolve(html):
    ids = re.findall(r' id="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r' href="([^"]*)"', html)) <= {f"#{id}" for id in ids}


def find_text_boxes(box):
    return [text for text in box.descendants() if isinstance(text, boxes.TextBox) and text.text.strip()]


def find_layout_defects(pages):
    """Yield a description of each text that overflows its cell or page, and of each heading that ends a page."""
    for page_number, page in enumerate(pages, 1):
        body = page._page_box.children[0]
        cells = [box for box in body.descendants() if isinstance(box, boxes.TableCellBox)]
        for container in (body, *cells):
            right_edge = container.border_box_x() + container.border_width() + 1
            for text in find_text_boxes(container):
                if text.position_x + text.width > right_edge:
                    yield f"page {page_number}: {text.text!r} overflows"
        last_text = find_text_boxes(body)[-1]
        for box in body.descendants():
            if box.element_tag in HEADING_TAGS | {"thead"} and last_text in find_text_boxes(box):
                yield f"page {page_number}: {last_text.text!r} is stranded"


def find_page_number(pages, anchor):
    return next(page_number for page_number, page in enumerate(pages, 1) if anchor in page.anchors)
