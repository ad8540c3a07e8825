"""The results of measures, and the measures' definitions."""

from typing import Annotated, Literal, TypeVar

from pydantic import Field

from square_ai.messages import Message
from square_ai.records.measure_metadata import DisplayOptions, DossierSection, Unit
from square_ai.records.message_codes import MessageRecord
from square_ai.settings import FrozenModel

_T = TypeVar("_T")
OmitIfEmpty = Annotated[_T, Field(exclude_if=lambda value: value is None or value == ())]
"""A field that few records fill, left out of the JSON of the rest."""
Revision = Annotated[int, Field(ge=1, exclude_if=lambda revision: revision == 1)]
"""A counter that rises when the same input gives a different result. The JSON omits the initial value, 1."""

Interval = tuple[float, float]
ClauseRelation = Literal["implements", "adapts", "supports"]
GroupName = tuple[str, ...]
"""One value for each attribute of an intersection."""
FloatMatrix = tuple[tuple[float | None, ...], ...]


class GroupRate(MessageRecord):
    """One rate or mean of one group."""

    name: str
    events: int | None
    """The numerator, in rows even where `value` is weighted. Null for a mean or a ratio."""
    over: int
    """The denominator, in rows even where `value` is weighted."""
    value: float | None
    interval: Interval | None
    reason: OmitIfEmpty[Message | None] = None
    effective: OmitIfEmpty[float | None] = None
    """With weights or repeated IDs, the effective sample size behind `interval`."""
    weight: OmitIfEmpty[float | None] = None
    """With weights, their sum over the denominator's rows. They are scaled to average 1, so the sum discloses no cell
    of the data.
    """


class GroupResult(FrozenModel):
    """The size and the rates of one group."""

    group: GroupName
    n: int
    """The number of rows."""
    rates: OmitIfEmpty[tuple[GroupRate, ...]] = ()
    withheld: OmitIfEmpty[Literal["small", "protective"] | None] = None
    """Why the rates are suppressed: the group is under `min_group`, or they would disclose such a group's."""
    population_share: OmitIfEmpty[float | None] = None


class GroupCluster(FrozenModel):
    centroid: tuple[float | None, ...]
    """One coordinate for each rate that was clustered."""
    groups: tuple[GroupName, ...]


class MeasurementPart(MessageRecord):
    """One rate, class, stratum, period, rule or perturbation of a measurement."""

    name: str
    title: Message
    value: float | None
    interval: OmitIfEmpty[Interval | None] = None
    reason: OmitIfEmpty[Message | None] = None
    numerator: OmitIfEmpty[int | None] = None
    denominator: OmitIfEmpty[int | None] = None
    bounds: OmitIfEmpty[Interval | None] = None
    """The minimum and maximum that the missing data allows. It is not a confidence interval."""
    groups: OmitIfEmpty[tuple[GroupResult, ...]] = ()
    clusters: OmitIfEmpty[tuple[GroupCluster, ...]] = ()


class SamplingInfo(FrozenModel):
    rows: int
    seed: int


class ScoreCurve(FrozenModel):
    name: Literal["roc", "precision_recall", "gain", "lift", "calibration"]
    points: tuple[tuple[float, float], ...]


class ConfusionMatrix(FrozenModel):
    tn: int
    fp: int
    fn: int
    tp: int
    weighted: OmitIfEmpty[tuple[float, ...]] = ()
    """Under weights, their sums in the same four cells, scaled to average 1."""


class MulticlassConfusionMatrix(FrozenModel):
    classes: tuple[str, ...]
    rows: tuple[tuple[int, ...], ...]
    """Label × prediction."""


class MeasureResult(MessageRecord):
    """What a measure returns. An undefined value is null and has a reason."""

    value: float | None
    reason: Message | None = None
    interval: Interval | None = None
    numerator: OmitIfEmpty[int | None] = None
    denominator: OmitIfEmpty[int | None] = None
    beyond_chance: OmitIfEmpty[float | None] = None
    """`value` less what chance can explain. If it is set, a warning level applies to it and not to `value`."""
    remark: OmitIfEmpty[Message | None] = None
    """A sentence or two on what drives the value, such as the violated rule. A finding repeats it."""
    partial: OmitIfEmpty[Message | None] = None
    """A coverage warning: the groups or rows that the value omits. An estimate with one earns no pass."""
    has_simpsons_paradox: OmitIfEmpty[bool | None] = None
    """True if the pooled gap is reversed or mostly absent within the strata. `remark` then has the warning."""
    unknown_rows: OmitIfEmpty[int | None] = None
    assumptions: OmitIfEmpty[tuple[Message, ...]] = ()
    sample: OmitIfEmpty[SamplingInfo | None] = None
    """Set if the value comes from a sample of the rows."""
    groups: tuple[GroupResult, ...] = ()
    unlisted_groups: OmitIfEmpty[int | None] = None
    """The number of groups, the smallest of a large intersection, that `groups` omits."""
    rounded: OmitIfEmpty[bool | None] = None
    """True if the figures are rounded to two decimals, to protect suppressed groups."""
    parts: OmitIfEmpty[tuple[MeasurementPart, ...]] = ()
    curves: OmitIfEmpty[tuple[ScoreCurve, ...]] = ()
    confusion: OmitIfEmpty[ConfusionMatrix | None] = None
    class_matrix: OmitIfEmpty[MulticlassConfusionMatrix | None] = None
    clusters: OmitIfEmpty[tuple[GroupCluster, ...]] = ()
    correlations: OmitIfEmpty[FloatMatrix] = ()
    """Like `distances`: a row and a column for each of `groups` that has rates."""
    distances: OmitIfEmpty[FloatMatrix] = ()


class MeasurementKey(FrozenModel):
    """Identifies the subject of a measurement or finding."""

    measure: str
    dataset: str
    attributes: tuple[str, ...]


class Measurement(MeasureResult, MeasurementKey):
    """A measure's result on one data set, for one set of attributes and by one method."""

    method: str | None


class ClauseCitation(FrozenModel):
    """The link from a measure to a clause."""

    standard: str
    clause: str
    title: str
    """Distinguishes the characteristics that share a clause number."""
    relation: ClauseRelation
    measure_id: OmitIfEmpty[str | None] = None
    """The standard's own ID for the measure."""


class MeasureDefinition(FrozenModel):
    """A measure as it was registered, so that the documents can explain it later."""

    id: str
    title: str
    description: str
    """Paragraphs of plain text: the meaning, "Formula: ...", and when the value is undefined."""
    range: tuple[float | None, float | None]
    better: Literal["higher", "lower"] | None
    of_model: bool
    """True if it estimates the model's behaviour, and False if it is an exact count of the data."""
    methods: tuple[str, ...]
    clauses: tuple[ClauseCitation, ...]
    synopsis: str
    """The first sentence of `description`."""
    formula: str
    """A self-contained statement of the formula, taken from `description`."""
    section: DossierSection
    unit: Unit
    display: DisplayOptions
    revision: Revision = 1
    """`verify --data` recomputes the measure only if the installed one has this revision."""


class SkippedMeasure(MessageRecord):
    """A measure that could run on no data set."""

    measure: str
    supply: Message
    """The inputs that it requires."""
