"""The tables that the lookup commands print. They import this module when they run, since it loads Rich."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table

from square_ai.measures import Measure
from square_ai.messages import Message, join_lines
from square_ai.standards import MappedClause, MappedStandard, QualityModel, list_frameworks


def print_standards(quality_model: QualityModel) -> None:
    """Print each standard with its number of characteristics or, if it defines none, of clauses."""
    framework_names = list_frameworks()
    rows = []
    for standard in quality_model.standards:
        title = standard.title
        if standard.short_name in framework_names:
            title = Message("cli_lookup.framework_title", title=standard.title, name=standard.short_name)
        clauses = _select_clauses(quality_model, standard)
        if characteristic_count := sum(clause.is_characteristic for clause in clauses):
            size = Message("cli_lookup.characteristic_count", count=characteristic_count)
        else:
            size = Message("cli_lookup.clause_count", count=len(clauses))
        rows.append((standard.id, title, size))
    _print_table(Message("cli_lookup.standards_heading"), rows)


def print_clauses(quality_model: QualityModel, standard: MappedStandard) -> None:
    """Print each clause of `standard` with the IDs of its measures."""
    rows = [
        (clause.clause, clause.title, "\n".join(clause.measure_ids) or Message("cli_lookup.no_measure"))
        for clause in _select_clauses(quality_model, standard)
    ]
    _print_table(Message("cli_lookup.item_heading", identifier=standard.id, title=standard.title), rows)


def print_measures(quality_model: QualityModel, measures: Iterable[Measure]) -> None:
    """Print `measures`, grouped by family, each with its closest clause."""
    rows = []
    for measure in sorted(measures, key=lambda measure: measure.family):
        citations = quality_model.get_citations(measure.id)
        clause = f"{citations[0].standard} {citations[0].clause}" if citations else Message("cli_lookup.no_clause")
        rows.append((measure.id, measure.title, clause))
    _print_table(Message("cli_lookup.measures_heading"), rows)


def print_measure_details(quality_model: QualityModel, measure: Measure) -> None:
    """Print the definition of `measure`, its properties and the clauses that it is linked to."""
    paragraphs = [" ".join(paragraph.split()) for paragraph in measure.description.split("\n\n")]
    heading = Message("cli_lookup.item_heading", identifier=measure.id, title=measure.title)
    _print_table(heading, [("\n\n".join(paragraphs),)])

    properties: dict[str, str | None] = {
        Message("cli_lookup.range_label"): _describe_measure_range(measure),
        Message("cli_lookup.direction_label"): Message(f"cli_lookup.better_{measure.better or 'neither'}"),
        Message("cli_lookup.criterion_label"): _describe_default_criteria(measure),
        Message("cli_lookup.methods_label"): Message("cli_lookup.method_names", names=measure.methods),
        Message("cli_lookup.inputs_label"): measure.required_inputs,
    }
    if notion := measure.notion_profile:
        properties[Message("cli_lookup.scope_label")] = notion.scope
        properties[Message("cli_lookup.bias_label")] = Message(f"cli_lookup.effect_on_bias_{notion.bias}")
    _print_properties(Message("cli_lookup.usage_heading"), properties)

    rows: list[Sequence[str]] = [
        (f"{citation.standard} {citation.clause}", citation.title, _format_link(citation.relation, citation.measure_id))
        for citation in quality_model.get_citations(measure.id)
    ]
    _print_table(Message("cli_lookup.clauses_heading"), rows or [(Message("cli_lookup.none"),)])


def print_clause_details(clause: MappedClause) -> None:
    """Print the summary of `clause`, the source of its number, its measures and the inputs that it requires."""
    links = [f"{measure_id}: {_format_link(link.relation, link.id)}" for measure_id, link in clause.links.items()]
    properties: dict[str, str | None] = {
        Message("cli_lookup.summary_label"): clause.summary,
        Message("cli_lookup.source_label"): Message(f"cli_lookup.clause_source_{clause.source}"),
        Message("cli_lookup.measures_label"): "\n".join(links) or Message("cli_lookup.none"),
        Message("cli_lookup.clause_inputs_label"): clause.required_inputs,
    }
    heading = Message("cli_lookup.item_heading", identifier=f"{clause.standard} {clause.clause}", title=clause.title)
    _print_properties(heading, properties)


def _select_clauses(quality_model: QualityModel, standard: MappedStandard) -> list[MappedClause]:
    return [clause for clause in quality_model.clauses if clause.standard == standard.id]


def _format_link(relation: str, standard_measure_id: str | None) -> str:
    """Return `relation` with any ID that the standard gives to the measure, such as "implements Com-ML-1"."""
    return f"{relation} {standard_measure_id}" if standard_measure_id else relation


def _describe_measure_range(measure: Measure) -> Message:
    description = _describe_range(*measure.range)
    return Message("cli_lookup.range_in_label_units", range=description) if measure.is_in_label_units else description


def _describe_range(minimum: float | None, maximum: float | None) -> Message:
    """Describe a measure's range, in which None is an unbounded end."""
    if minimum is None and maximum is None:
        return Message("cli_lookup.unbounded_range")
    if minimum is None:
        return Message("cli_lookup.upper_bounded_range", maximum=maximum)
    if maximum is None:
        return Message("cli_lookup.lower_bounded_range", minimum=minimum)
    return Message("cli_lookup.bounded_range", minimum=minimum, maximum=maximum)


def _describe_default_criteria(measure: Measure) -> Message:
    """Return one line for each default criterion of `measure`, or a statement that it has none."""
    from square_ai.evaluator.criteria import get_default_criteria

    lines = [
        Message("cli_lookup.warning_criterion", criterion=criterion.text) if criterion.warning else criterion.text
        for criterion in get_default_criteria()
        if criterion.measure == measure.id
    ]
    return join_lines(lines) or Message("cli_lookup.no_criterion")


def _print_properties(heading: Message, properties: dict[str, str | None]) -> None:
    """Print a table of the labels and values in `properties`, without the empty values."""
    _print_table(heading, [(label, value) for label, value in properties.items() if value])


def _print_table(heading: Message, rows: Sequence[Sequence[str]]) -> None:
    """Print `heading`, and below it `rows` as an indented table without borders."""
    # Markup is disabled so that a user's text such as `[red]` or `:smile:` is printed literally.
    console = Console(markup=False, emoji=False, highlight=False)
    columns = []
    for cells in zip(*rows, strict=True):
        # A wrapped ID cannot be copied, so a column without spaces is never wrapped, and the others shrink instead.
        has_spaces = any(" " in cell for cell in cells)
        columns.append(Column(overflow="fold", no_wrap=not has_spaces))
    table = Table.grid(*columns, padding=(0, 2))
    for row in rows:
        table.add_row(*row)
    console.print(heading, style="bold")
    console.print(Padding.indent(table, 2))
    console.line()
