"""The commands that look up standards, clauses and measures: `standards`, `measures` and `explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from square_ai.errors import InputError, format_suggestion
from square_ai.messages import Message

if TYPE_CHECKING:
    from square_ai.standards import QualityModel

_MapsOption = Annotated[list[Path] | None, typer.Option("--map", metavar="FILE", help="Add a custom map.")]


def list_standards(
    name: Annotated[str | None, typer.Argument(help="A standard, such as 5259-2 or eu-ai-act.")] = None,
    map_paths: _MapsOption = None,
) -> None:
    """List the standards, or the clauses of one with their measures."""
    from square_ai.cli import lookup_tables
    from square_ai.standards.clause_lookup import find_standard

    quality_model = _load_quality_model(map_paths)
    if name is None:
        lookup_tables.print_standards(quality_model)
    elif standard := find_standard(quality_model, name):
        lookup_tables.print_clauses(quality_model, standard)
    else:
        known_names = [alias for known in quality_model.standards for alias in (known.id, known.short_name)]
        raise InputError(
            Message("cli_lookup.unknown_standard", name=name, suggestion=format_suggestion(name, known_names))
        )


def list_measures(
    family: Annotated[str | None, typer.Argument(help="A family, such as fairness.")] = None,
    map_paths: _MapsOption = None,
) -> None:
    """List the measures, each with its closest clause."""
    from square_ai.cli import lookup_tables
    from square_ai.measures import select_measures

    quality_model = _load_quality_model(map_paths)
    selectors = (family.lower(),) if family else ()
    lookup_tables.print_measures(quality_model, select_measures(selectors))


def explain_reference(
    name: Annotated[
        list[str],
        typer.Argument(
            help="A measure, a characteristic, a standard's ID such as Com-ML-1, or a clause: 5259-2 6.5.3."
        ),
    ],
    map_paths: _MapsOption = None,
) -> None:
    """Explain a measure and give its clauses, or a clause and give its measures."""
    from square_ai.cli import lookup_tables
    from square_ai.measures import MEASURES
    from square_ai.standards.clause_lookup import find_clauses, find_measure_ids, find_standard, list_lookup_names

    quality_model = _load_quality_model(map_paths)
    reference = " ".join(name).strip()
    lowercase_reference = reference.lower()
    if lowercase_reference in MEASURES:
        lookup_tables.print_measure_details(quality_model, MEASURES[lowercase_reference])
    elif measure_ids := find_measure_ids(quality_model, reference):
        for measure_id in measure_ids:
            lookup_tables.print_measure_details(quality_model, MEASURES[measure_id])
    elif clauses := find_clauses(quality_model, reference):
        for clause in clauses:
            lookup_tables.print_clause_details(clause)
    elif standard := find_standard(quality_model, reference):
        lookup_tables.print_clauses(quality_model, standard)
    elif partial_matches := [measure for measure in MEASURES.values() if lowercase_reference in measure.id.split(".")]:
        lookup_tables.print_measures(quality_model, partial_matches)
    else:
        suggestion = format_suggestion(reference, [*MEASURES, *list_lookup_names(quality_model)])
        raise InputError(Message("cli_lookup.unknown_reference", name=reference, suggestion=suggestion))


def _load_quality_model(map_paths: list[Path] | None) -> "QualityModel":
    """Return the built-in standards with every framework, and the custom maps at `map_paths`."""
    from square_ai.standards import QualityModel, list_frameworks

    return QualityModel.from_maps(list_frameworks(), map_paths or ())
