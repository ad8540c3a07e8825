"""Generate `docs/measures.md` from the measure registry. Usage: python scripts/write_measures.py"""

from collections.abc import Iterator
from pathlib import Path

from square_ai.evaluator.criteria import get_default_criteria
from square_ai.measures import MEASURES, Measure
from square_ai.standards import QualityModel

PAGE_PATH = Path(__file__).parents[1] / "docs" / "measures.md"
_PAGE_HEADER = """# Measures

`python scripts/write_measures.py` writes this page from the registry. `square-ai explain ID` gives one entry with all
its clauses. A measure without a default criterion is only reported, until you [give it one](settings.md#criteria).
"""


def render_page() -> str:
    """Return the page as Markdown, with a section per measure family in registration order."""
    quality_model = QualityModel.from_maps()
    sections = [_PAGE_HEADER]
    for family in dict.fromkeys(measure.family for measure in MEASURES.values()):
        sections.append(f"## {family.capitalize()}\n")
        for measure in MEASURES.values():
            if measure.family == family:
                sections.append("\n".join(_iter_entry_lines(measure, quality_model)))
    return "\n".join(sections)


def _iter_entry_lines(measure: Measure, quality_model: QualityModel) -> Iterator[str]:
    """Yield the Markdown lines for `measure`: its range, inputs, methods, default criteria and clauses."""
    yield f"### `{measure.id}`: {measure.title}\n"
    yield f"{measure.description}\n"

    minimum, maximum = ("unbounded" if bound is None else f"{bound:g}" for bound in measure.range)
    direction = f"; {measure.better} is better" if measure.better else ""
    regression_range = " (for regression, in the label's units and unbounded)" if measure.is_in_label_units else ""
    yield f"- Range: {minimum} to {maximum}{regression_range}{direction}"
    yield f"- Needs: {measure.required_inputs}"
    if len(measure.methods) > 1:
        yield "- Methods: " + ", ".join(f"`{method}`" for method in measure.methods)

    for criterion in get_default_criteria():
        if criterion.measure == measure.id:
            prefix = "Warning unless" if criterion.warning else "Default criterion:"
            yield f"- {prefix} {criterion.text}"

    citations = quality_model.get_citations(measure.id)
    direct_citations = [citation for citation in citations if citation.relation != "supports"]
    for citation in direct_citations or citations[:1]:
        clause = f"{citation.standard}, {citation.clause} ({citation.title})"
        id_suffix = f", {citation.measure_id}" if citation.measure_id else ""
        yield f"- {citation.relation.capitalize()} {clause}{id_suffix}"
    yield ""


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8")
