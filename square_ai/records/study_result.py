"""The result of a balance study: `study.json`, and the only input of its report."""

import datetime
from collections.abc import Sequence
from os import PathLike
from typing import Literal, Self

from pydantic import model_validator

from square_ai.messages import Message
from square_ai.records.measurement import Interval
from square_ai.records.message_codes import MessageRecord
from square_ai.records.migrations import STUDY_MIGRATIONS
from square_ai.records.serialization import read_record
from square_ai.settings import FrozenModel

STUDY_FILENAME = "study.json"

AssociationKind = Literal["predicts", "trades", "slight", "reversed", "none", "undefined"]
"""How a balance index relates to a gap.

`slight` is significant but too small to use. `reversed` means that more balanced training sets gave a wider gap, and
`trades` that they gave a narrower one only while widening another.
"""
MitigationMethod = Literal["resampling", "reweighting", "reweighting_by_label", "synthetic_rows", "dropping_sensitive"]


def select_input_attributes(attributes: Sequence[str], features: Sequence[str]) -> tuple[str, ...]:
    """Return those of `attributes` that are among `features`, ignoring letter case."""
    feature_keys = {feature.casefold() for feature in features}
    return tuple(attribute for attribute in attributes if attribute.casefold() in feature_keys)


class StudySplitInfo(FrozenModel):
    """The source of the study's training or test rows."""

    dataset: str
    sha256: str | None
    """The file's checksum, as in `evaluation.json`; null if there is no single file."""
    rows_used: int
    """The number of rows that pass `where`, as in `evaluation.json`."""
    rows: int
    """The number of rows that the study trained or tested on."""


class DisparityKey(FrozenModel):
    """Identifies a gap: a fairness measure, or one of its parts, by one method."""

    measure: str
    part: str | None
    method: str

    def matches_key(self, other: "DisparityKey") -> bool:
        """Return whether `other`, such as an association or a forecast, is about the same gap."""
        return (self.measure, self.part, self.method) == (other.measure, other.part, other.method)


class TrainingDraw(FrozenModel):
    """The balance indices of one sampled training set, and the results of the model that was trained on it."""

    indices: dict[str, float]
    gaps: tuple[float | None, ...]
    """In the order of `Study.gaps`."""
    accuracy: float


class IndexAssociation(DisparityKey, MessageRecord):
    """How well one balance index predicts one gap. The statistics are null where `link` is undefined."""

    index: str
    link: AssociationKind
    reason: Message | None = None
    correlation: float | None = None
    """Spearman's. Every index is 1 at best, so a negative one means that skew widens the gap."""
    interval: Interval | None = None
    p_value: float | None = None
    """Corrected for all the associations that the study tested."""
    error: float | None = None
    """The root mean square error, on draws that were held out of the fit."""
    error_without_index: float | None = None
    curve: tuple[tuple[float, float], ...] = ()
    """Pairs of index and expected gap, if the index predicts the gap."""


class SkewSensitivity(DisparityKey):
    """The mean gap in the most balanced and in the most skewed quarter of the draws."""

    even: float | None
    skewed: float | None
    standardized: float | None
    """Their difference, in standard deviations within the two quarters."""


class DisparityForecast(DisparityKey):
    """The gap that a balance index predicts for the user's training set."""

    attributes: tuple[str, ...]
    index: str
    own_value: float
    """The index of the user's training set. It lies within the range of the draws' indices."""
    expected: float
    range: Interval
    """The 90% prediction interval of the gap, for training sets of `draw_rows` rows with this index."""
    draw_rows: int
    own_gap: float
    """The gap of the study's model when trained on all of `Study.train`, which is larger than a draw."""

    @property
    def is_confirmed(self) -> bool:
        """True if `own_gap` lies within `range`.

        It may not: an index depends on shares alone, and a small share of a large set can still be enough rows.
        """
        return self.range[0] <= self.own_gap <= self.range[1]

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if not 0 <= self.range[0] <= self.expected <= self.range[1] <= 1:
            raise ValueError(Message("record_errors.forecast_out_of_range"))
        return self


class IntervalEstimate(FrozenModel):
    value: float | None
    interval: Interval | None
    """Computed from the test set, which has no synthetic or copied rows."""


class ModelPerformance(FrozenModel):
    accuracy: IntervalEstimate
    lowest_accuracy: float
    """The minimum over the compared groups."""
    gaps: tuple[IntervalEstimate, ...]
    """In the order of those of `Study.gaps` that are by `max_min`."""


class MitigationTrial(MessageRecord):
    """The effect of one mitigation of the training data."""

    remedy: MitigationMethod
    after: ModelPerformance | None = None
    reason: Message | None = None
    """Why it could not be tried."""
    real_rows: int = 0
    made_rows: int = 0
    """The number of copied or synthetic rows."""


class DrawSeries(MessageRecord):
    """The draws that skew one attribute, or the intersection of all."""

    attributes: tuple[str, ...]
    conclusion: Message
    groups: int
    compared_groups: int
    """The number of groups with enough test rows of each label to enter the gaps."""
    own_indices: dict[str, float] = {}
    """The balance indices of the user's training set."""
    draw_rows: int = 0
    draws: tuple[TrainingDraw, ...] = ()
    """From balanced to skewed. Empty if the attribute could not be studied; `conclusion` then says why."""
    cells: tuple[IndexAssociation, ...] = ()
    warnings: tuple[IndexAssociation, ...] = ()
    """For each `max_min` gap that an index predicts, the best index's association, strongest first."""
    sensitivities: tuple[SkewSensitivity, ...] = ()
    before: ModelPerformance | None = None
    trials: tuple[MitigationTrial, ...] = ()
    """Empty in `Study.alternate_series`."""
    input_attributes: tuple[str, ...] = ()
    """The arm: those of `attributes` that the model had as inputs."""


class Study(MessageRecord):
    format: Literal[2] = 2
    date: datetime.date
    versions: dict[str, str]
    system: str | None
    conclusion: Message
    label: str
    positive: str
    sensitive: tuple[str, ...]
    features: tuple[str, ...]
    model: Message
    seed: int
    train: StudySplitInfo
    test: StudySplitInfo
    """From the same data set as `train` if the study split one."""
    notices: tuple[Message, ...] = ()
    forecasts: tuple[DisparityForecast, ...]
    """The confirmed forecasts of `max_min` gaps."""
    overturned_forecasts: tuple[DisparityForecast, ...] = ()
    """The forecasts whose `own_gap` is outside their range. They hold only for sets of a draw's size, and are not
    evidence.
    """
    indices: dict[str, str]
    """The titles, by ID."""
    gaps: tuple[DisparityKey, ...]
    series: tuple[DrawSeries, ...]
    """The arm with `features` as they are. `forecasts` and `overturned_forecasts` come from it."""
    alternate_series: tuple[DrawSeries, ...] = ()
    """The other arm of each of `series` that has draws: the same draws without its attributes as inputs if any is among
    `features`, and else with them. Empty in format 1.
    """
    alternate_forecasts: tuple[DisparityForecast, ...] = ()
    alternate_overturned_forecasts: tuple[DisparityForecast, ...] = ()

    def list_arms(self, series: DrawSeries) -> list[DrawSeries]:
        """Return the series on the attributes of `series`: that of `Study.series`, then the alternate one if any."""
        return [arm for arm in (*self.series, *self.alternate_series) if arm.attributes == series.attributes]

    def list_forecasts(self, series: DrawSeries) -> list[DisparityForecast]:
        """Return the confirmed and then the overturned forecasts of `series`, which may be of either arm."""
        return self._list_arm_forecasts(series.attributes, series.input_attributes)

    def select_forecasts(self, features: Sequence[str]) -> tuple[DisparityForecast, ...]:
        """Return the confirmed forecasts of the arms that have the same attributes as inputs as `features` has."""
        selected = []
        all_attributes = (forecast.attributes for forecast in (*self.forecasts, *self.alternate_forecasts))
        for attributes in dict.fromkeys(all_attributes):
            selected += self._list_arm_forecasts(attributes, select_input_attributes(attributes, features))
        return tuple(forecast for forecast in selected if forecast.is_confirmed)

    def _list_arm_forecasts(
        self, attributes: tuple[str, ...], input_attributes: tuple[str, ...]
    ) -> list[DisparityForecast]:
        """Return the forecasts on `attributes` of the arm with `input_attributes`, or none if no arm has those."""
        configured_inputs = select_input_attributes(attributes, self.features)
        alternate_inputs = () if configured_inputs else attributes
        forecasts_by_inputs = {
            configured_inputs: (*self.forecasts, *self.overturned_forecasts),
            alternate_inputs: (*self.alternate_forecasts, *self.alternate_overturned_forecasts),
        }
        forecasts = forecasts_by_inputs.get(input_attributes, ())
        return [forecast for forecast in forecasts if forecast.attributes == attributes]

    def to_json(self) -> str:
        return self.model_dump_json() + "\n"

    def __repr__(self) -> str:
        return f"<Study: {self.conclusion}>"

    __str__ = __repr__


def load_study(path: str | PathLike[str]) -> Study:
    """Open a stored `study.json`."""
    return read_record(path, Study, filename=STUDY_FILENAME, command="study", migrations=STUDY_MIGRATIONS)
