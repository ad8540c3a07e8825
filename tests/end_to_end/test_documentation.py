"""The generated page, the links and the index of the documentation."""

import re
import runpy
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).parents[2]
README = REPOSITORY_ROOT / "README.md"
DOCS_PAGES = sorted((REPOSITORY_ROOT / "docs").glob("*.md"))
RELATIVE_LINK = re.compile(r"\]\((?!http)(?P<path>[^)#]*)#?(?P<anchor>[^)]*)\)")


def read_heading_anchors(page):
    """Return the anchors that GitHub generates for the headings of `page`."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_measures_page_is_up_to_date():
    script = runpy.run_path(str(REPOSITORY_ROOT / "scripts" / "write_measures.py"))
    committed_text = script["PAGE_PATH"].read_text(encoding="utf-8")
    assert committed_text == script["render_page"](), "run python scripts/write_measures.py"


def test_relative_links_resolve():
    broken_links = []
    for page in [README, *DOCS_PAGES]:
        for path, anchor in RELATIVE_LINK.findall(page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in read_heading_anchors(target)):
                broken_links.append(f"{page.name}: {path}#{anchor}")
    assert broken_links == []


def test_readme_links_to_every_docs_page():
    readme_text = README.read_text(encoding="utf-8")
    assert [page.name for page in DOCS_PAGES if f"(docs/{page.name})" not in readme_text] == []
