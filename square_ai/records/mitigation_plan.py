"""Quantified mitigations: rows to collect, and alternative decision thresholds."""

from typing import TYPE_CHECKING, Literal

from square_ai.messages import Message
from square_ai.records.measurement import GroupName, Interval, OmitIfEmpty
from square_ai.records.message_codes import MessageRecord
from square_ai.records.study_result import DisparityForecast
from square_ai.settings import FrozenModel

if TYPE_CHECKING:
    import pandas as pd

CollectionGoal = Literal["criteria", "budget", "balance"]
ThresholdStrategy = Literal["one cut-off", "a cut-off per group"]
ObjectiveName = Literal["accuracy", "balanced accuracy", "cost-weighted accuracy"]


class ProjectedMeasurement(FrozenModel):
    """A data measure's value `now`, and `then`, once the planned rows are added."""

    measure: str
    attributes: tuple[str, ...]
    now: float | None
    then: float | None
    met: bool | None
    """Whether the projected value meets its criterion; null if there is none."""


class CollectionScenario(FrozenModel):
    """The rows to collect for one goal."""

    goal: CollectionGoal
    rows: int
    """The total of `added`."""
    added: tuple[int, ...]
    """The number of rows to add to each of `CollectionPlan.groups`."""
    promises: tuple[ProjectedMeasurement, ...]


class PlannedGroup(FrozenModel):
    group: GroupName
    n: int
    weight: float | None
    """The row weight, which gives all groups under `CollectionPlan.max_weight` the same total. Null if `n` is 0."""


class CollectionPlan(FrozenModel):
    dataset: str
    attributes: tuple[str, ...]
    groups: tuple[PlannedGroup, ...]
    collections: tuple[CollectionScenario, ...]
    effective_rows: float
    """The effective sample size under the groups' weights."""
    max_weight: float | None = None
    """The cap on the groups' weights, whose mean over the rows is 1. Null in format 1, which has no cap."""
    uncapped_effective_rows: float | None = None
    """The effective sample size under weights without the cap. Null in format 1."""

    @property
    def capped_groups(self) -> list[PlannedGroup]:
        """The groups whose weight is `max_weight`."""
        return [planned for planned in self.groups if planned.n and planned.weight == self.max_weight]

    def get_scenario(self, goal: CollectionGoal) -> CollectionScenario | None:
        return next((scenario for scenario in self.collections if scenario.goal == goal), None)

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each group, indexed by the attributes: its size, weight and rows to add for each goal."""
        import pandas as pd

        index = pd.MultiIndex.from_tuples([planned.group for planned in self.groups], names=self.attributes)
        columns = {
            "rows": [planned.n for planned in self.groups],
            "weight": [planned.weight for planned in self.groups],
            **{f"add_for_{scenario.goal}": scenario.added for scenario in self.collections},
        }
        return pd.DataFrame(columns, index=index)


class OperatingPoint(FrozenModel):
    """Results on the holdout rows, which no threshold was tuned on."""

    gap: float | None
    gap_interval: Interval | None
    merit: float
    """The value of the objective that `TradeoffFrontier.merit` names."""
    flagged: float
    """The share predicted positive."""
    rates: tuple[tuple[float | None, ...], ...]
    """Shape: `TradeoffFrontier.rates` × `TradeoffFrontier.groups`."""


class ThresholdOption(OperatingPoint):
    """One alternative to the current decision threshold."""

    kind: ThresholdStrategy
    limit: float | None
    """The maximum gap that it was tuned for; null for the best objective, whatever its gap."""
    cutoffs: tuple[float, ...]
    """One threshold, or one for each of `TradeoffFrontier.groups`."""
    cost: float
    """The loss in the objective against `TradeoffFrontier.present`. A gain is negative."""
    cost_interval: Interval
    levels_down: bool | None
    """True if the gap narrows with no gain for the worst-off group. Null if that group is unknown."""
    proposed: OmitIfEmpty[bool | None] = None
    """True for the option of its `kind` that the risk's treatment cites."""


class TradeoffFrontier(MessageRecord):
    """The trade-off between an objective and one fairness gap, over decision thresholds."""

    dataset: str
    attribute: str
    measure: str
    reason: OmitIfEmpty[Message | None] = None
    """Why there are no options."""
    wanted: bool = True
    """True if mitigation is needed. False if the gap meets its criterion; nothing is then proposed."""
    rates: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """The exempt groups, and those with too few rows to tune a threshold on."""
    merit: ObjectiveName = "accuracy"
    """The objective."""
    rows_chosen_on: int = 0
    rows_reported_on: int = 0
    predicted: bool = True
    """False if the data has scores only. `present` is then the most accurate single threshold."""
    present: OperatingPoint | None = None
    options: tuple[ThresholdOption, ...] = ()


class CitedStudy(MessageRecord):
    sha256: str
    conclusion: Message
    forecasts: tuple[DisparityForecast, ...]


class Mitigations(FrozenModel):
    plans: tuple[CollectionPlan, ...] = ()
    frontiers: tuple[TradeoffFrontier, ...] = ()
    study: CitedStudy | None = None
