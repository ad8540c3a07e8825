"""The schema of a map file, which is the same for a built-in standard and for a user's policy.

The field names are the file's keys, which docs/standards.md describes.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from square_ai.messages import Message
from square_ai.records import ClauseRelation
from square_ai.records.finding import EvidenceKind
from square_ai.settings.field_types import SettingsSection

ClauseSource = Literal["primary", "secondary", "user"]
"""Where a clause's number comes from: the standard itself, a translation or other account of it, or a custom map."""
NonEmptyString = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _expand_link_shorthand(link: Any) -> Any:
    """Convert a bare relation, such as `implements`, to `{relation: implements}`."""
    return {"relation": link} if isinstance(link, str) else link


def _expand_links_shorthand(links: Any) -> Any:
    """Convert one measure pattern, or a list of them, to a mapping in which each has the default link."""
    patterns = [links] if isinstance(links, str) else links
    if isinstance(patterns, list) and all(isinstance(pattern, str) for pattern in patterns):
        return dict.fromkeys(patterns)
    return links


class MeasureLink(SettingsSection):
    """How a measure relates to the clause that cites it."""

    relation: ClauseRelation = "supports"
    id: NonEmptyString | None = Field(None, description="The standard's own ID for the measure.")


MeasureLinks = Annotated[
    dict[str, Annotated[MeasureLink, BeforeValidator(_expand_link_shorthand)]], BeforeValidator(_expand_links_shorthand)
]


class ClauseEntry(SettingsSection):
    """A clause as it is written in a map, before its patterns and inherited values are resolved."""

    clause: NonEmptyString
    title: NonEmptyString
    summary: NonEmptyString | None = None
    source: ClauseSource | None = Field(None, description="Overrides the map's `source`.")
    characteristic: bool = False
    supply: NonEmptyString | None = Field(None, description="The evidence needed to assess a characteristic.")
    measures: MeasureLinks = Field({}, description="The links by measure pattern: a measure's ID, or `family.*`.")
    includes: tuple[NonEmptyString, ...] = Field(
        (), description="The titles of clauses in the followed map whose measures this clause inherits."
    )
    records: tuple[EvidenceKind, ...] = Field((), description="The dossier's evidence for it, other than measures.")
    needed: NonEmptyString | None = Field(None, description="The evidence for it that an audit cannot provide.")

    @model_validator(mode="after")
    def _check_family_links(self) -> Self:
        """Reject a link that claims a formula or an ID of the standard for a whole family of measures."""
        for pattern, link in self.measures.items():
            if pattern.endswith(".*") and (link.id or link.relation != "supports"):
                raise ValueError(Message("standards.invalid_family_link", pattern=pattern))
        return self


class StandardMap(SettingsSection):
    """The content of one map file."""

    id: NonEmptyString
    title: NonEmptyString
    source: ClauseSource = "user"
    follows: NonEmptyString | None = Field(
        None, description="The ID of another map. A clause inherits the measures of that map's clause of equal title."
    )
    clauses: tuple[ClauseEntry, ...] = Field(min_length=1)
