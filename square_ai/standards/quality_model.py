"""The standards of one audit, with each clause linked to the registered measures that are evidence for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Self, get_args

from square_ai.measures import MEASURES
from square_ai.records import ClauseCitation, ClauseRelation
from square_ai.records.finding import EvidenceKind
from square_ai.standards.builtin_maps import load_core_maps, load_crosswalk_maps
from square_ai.standards.custom_maps import read_custom_map
from square_ai.standards.map_schema import ClauseEntry, ClauseSource, MeasureLink, StandardMap

_INHERITED_LINK = MeasureLink(relation="supports")
"""A formula and its ID belong to the followed standard, so an inherited measure only supports a clause."""
_ALL_MEASURES_PATTERN = "*"


@dataclass(frozen=True)
class MappedStandard:
    id: str
    title: str
    short_name: str
    """A built-in map's file name without its suffix, which `frameworks` also uses. For a custom map it is `id`."""


@dataclass(frozen=True)
class MappedClause:
    """A `ClauseEntry` with its measure patterns expanded and its inherited values filled in."""

    standard: str
    """The ID of the clause's standard."""
    clause: str
    """The clause's number."""
    title: str
    source: ClauseSource
    summary: str
    is_characteristic: bool
    required_inputs: str | None
    """What the user must supply for a characteristic to be assessed."""
    links: Mapping[str, MeasureLink]
    """By the ID of a registered measure, sorted by family and then in registration order."""
    evidence_kinds: tuple[EvidenceKind, ...] = ()
    """The dossier's evidence for the clause, other than measures."""
    external_evidence: str | None = None
    """The evidence for the clause that an audit cannot provide."""

    @property
    def measure_ids(self) -> tuple[str, ...]:
        return tuple(self.links)


@dataclass(frozen=True)
class QualityModel:
    """Standards and their clauses, in output order."""

    standards: tuple[MappedStandard, ...]
    clauses: tuple[MappedClause, ...]

    @classmethod
    def from_maps(cls, frameworks: Sequence[str] = (), custom_map_paths: Sequence[Path] = ()) -> Self:
        """Load the core maps, the crosswalks of `frameworks` and the custom maps, and link the registered measures.

        A measure that is registered after this call is not linked.
        """
        builtin_maps = load_core_maps() | load_crosswalk_maps(tuple(frameworks))
        maps = list(builtin_maps.values())
        short_names = list(builtin_maps)
        for path in custom_map_paths:
            custom_map = read_custom_map(Path(path).expanduser(), maps)
            maps.append(custom_map)
            short_names.append(custom_map.id)

        standards: list[MappedStandard] = []
        clauses: list[MappedClause] = []
        ids_by_pattern = _index_measure_ids()
        for standard_map, short_name in zip(maps, short_names, strict=True):
            standards.append(MappedStandard(standard_map.id, standard_map.title, short_name))
            followed_clauses = {clause.title: clause for clause in clauses if clause.standard == standard_map.follows}
            for entry in standard_map.clauses:
                clauses.append(_resolve_clause(entry, standard_map, followed_clauses, ids_by_pattern))
        return cls(tuple(standards), tuple(clauses))

    def get_citations(self, measure_id: str) -> tuple[ClauseCitation, ...]:
        """Return the clauses that are linked to `measure_id`, the most specific first.

        They are sorted by relation (implements, adapts, supports), then with characteristics first, and then by their
        number of measures.
        """

        def get_sort_key(clause: MappedClause) -> tuple[int, bool, int]:
            relation_rank = get_args(ClauseRelation).index(clause.links[measure_id].relation)
            return relation_rank, not clause.is_characteristic, len(clause.links)

        linked_clauses = [clause for clause in self.clauses if measure_id in clause.links]
        return tuple(
            ClauseCitation(
                standard=clause.standard,
                clause=clause.clause,
                title=clause.title,
                relation=clause.links[measure_id].relation,
                measure_id=clause.links[measure_id].id,
            )
            for clause in sorted(linked_clauses, key=get_sort_key)
        )


def _index_measure_ids() -> dict[str, list[str]]:
    """Return the registered measures' IDs, sorted by family, under each pattern: `*`, `family.*` or an ID."""
    ids_by_pattern: dict[str, list[str]] = {}
    for measure in sorted(MEASURES.values(), key=attrgetter("family")):
        for pattern in (_ALL_MEASURES_PATTERN, f"{measure.family}.*", measure.id):
            ids_by_pattern.setdefault(pattern, []).append(measure.id)
    return ids_by_pattern


def _resolve_clause(
    entry: ClauseEntry,
    standard_map: StandardMap,
    followed_clauses: Mapping[str, MappedClause],
    ids_by_pattern: Mapping[str, list[str]],
) -> MappedClause:
    """Return `entry` with what it inherits from `followed_clauses`, which are the followed map's, by title.

    It inherits the measures of the clauses that it `includes`. From the clause with its own title it inherits the
    measures and, unless it overrides them, the summary and a characteristic's required inputs.
    """
    parent_clauses = [followed_clauses[title] for title in entry.includes]
    summary, required_inputs = entry.summary, entry.supply
    if counterpart := followed_clauses.get(entry.title):
        parent_clauses.append(counterpart)
        summary = summary or counterpart.summary
        if entry.characteristic:
            required_inputs = required_inputs or counterpart.required_inputs
    return MappedClause(
        standard=standard_map.id,
        clause=entry.clause,
        title=entry.title,
        source=entry.source or standard_map.source,
        summary=summary or "",
        is_characteristic=entry.characteristic,
        required_inputs=required_inputs,
        links=_resolve_links(entry, parent_clauses, ids_by_pattern),
        evidence_kinds=entry.records,
        external_evidence=entry.needed,
    )


def _resolve_links(
    entry: ClauseEntry, parent_clauses: Sequence[MappedClause], ids_by_pattern: Mapping[str, list[str]]
) -> dict[str, MeasureLink]:
    """Return the links by measure ID. An exact ID overrides a wildcard, which overrides an inherited link."""
    links = {measure_id: _INHERITED_LINK for clause in parent_clauses for measure_id in clause.links}
    wildcards_first = sorted(entry.measures, key=lambda pattern: not pattern.endswith("*"))
    for pattern in wildcards_first:
        links |= dict.fromkeys(ids_by_pattern.get(pattern, ()), entry.measures[pattern])
    sorted_ids = ids_by_pattern[_ALL_MEASURES_PATTERN]
    return {measure_id: links[measure_id] for measure_id in sorted_ids if measure_id in links}
