"""Looks up standards, clauses and measures by the names that users type, ignoring case and punctuation."""

from square_ai.standards.name_matching import NameTokens, get_name_variants, tokenize_name
from square_ai.standards.quality_model import MappedClause, MappedStandard, QualityModel

_SECURITY_CONTROLS_STANDARD = "27002"


def find_standard(model: QualityModel, name: str) -> MappedStandard | None:
    """Return the first standard that has `name` as its short name, or as its ID with or without the year."""
    tokens = tokenize_name(name)
    for standard in model.standards:
        if tokens in get_name_variants(standard.id, standard.short_name):
            return standard
    return None


def find_clauses(model: QualityModel, reference: str) -> list[MappedClause]:
    """Return the clauses that match `reference`, such as "5259-2 6.5.3" or "completeness".

    A reference is a clause's number, its title, or both. A standard's name before it restricts it to that standard.
    """
    reference_tokens = tokenize_name(reference)
    prefixes_by_standard = {
        standard.id: {(), *get_name_variants(standard.id, standard.short_name)} for standard in model.standards
    }
    matches = []
    for clause in model.clauses:
        names = _get_clause_name_variants(clause)
        references = {(*prefix, *name) for prefix in prefixes_by_standard[clause.standard] for name in names}
        if reference_tokens in references:
            matches.append(clause)
    return matches


def _get_clause_name_variants(clause: MappedClause) -> set[NameTokens]:
    """Return the tokens of the number, the title with and without its parenthesis, and the number with the title."""
    short_title = clause.title.partition(" (")[0]
    names = (clause.clause, clause.title, short_title, f"{clause.clause} {clause.title}")
    return {tokenize_name(name) for name in names} - {()}


def find_measure_ids(model: QualityModel, standard_measure_id: str) -> list[str]:
    """Return the IDs of the registered measures that are linked to a standard's own measure ID, such as Com-ML-1."""
    tokens = tokenize_name(standard_measure_id)
    measure_ids = []
    for clause in model.clauses:
        for measure_id, link in clause.links.items():
            if link.id and tokenize_name(link.id) == tokens and measure_id not in measure_ids:
                measure_ids.append(measure_id)
    return measure_ids


def list_lookup_names(model: QualityModel) -> list[str]:
    """Return a name for each standard, clause and standard's measure ID, as suggestions for a misspelled one."""
    short_names = {standard.id: standard.short_name.removeprefix("iso-") for standard in model.standards}
    clause_numbers = [f"{short_names[clause.standard]} {clause.clause}" for clause in model.clauses]
    clause_titles = [clause.title for clause in model.clauses]
    standard_measure_ids = [link.id for clause in model.clauses for link in clause.links.values() if link.id]
    return [*short_names.values(), *clause_numbers, *clause_titles, *standard_measure_ids]


def index_attestable_clauses(model: QualityModel) -> dict[str, list[MappedClause]]:
    """Return the clauses that the `attestations` setting can name, by case-folded name.

    A characteristic is named by its title, and a security control by its title or its number.
    """
    controls_standard = find_standard(model, _SECURITY_CONTROLS_STANDARD)
    clauses_by_name: dict[str, list[MappedClause]] = {}
    for clause in model.clauses:
        if controls_standard is not None and clause.standard == controls_standard.id:
            names = [clause.title, clause.clause]
        elif clause.is_characteristic:
            names = [clause.title]
        else:
            continue
        for name in names:
            clauses_by_name.setdefault(name.casefold(), []).append(clause)
    return clauses_by_name
