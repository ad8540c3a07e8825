"""The evidence on one risk of the previous audit: which of its checks count, and how they have changed."""

from dataclasses import dataclass
from functools import cached_property

from square_ai.measures import MEASURES
from square_ai.records import Evaluation, Finding, Risk
from square_ai.records.risk_register import FindingKey, RatedEstimate
from square_ai.risk.estimate_changes import Direction, find_interval, find_significant_direction, list_rated_estimates
from square_ai.risk.remeasurement import find_current_findings, matches_key


def is_model_check(key: FindingKey) -> bool:
    """Return True if the check `key` concerns the model's output."""
    return key.measure in MEASURES and MEASURES[key.measure].of_model


@dataclass(frozen=True)
class RiskReview:
    """`old_risk`, which is a risk of `previous`, as `current` measures it."""

    old_risk: Risk
    previous: Evaluation
    current: Evaluation

    @cached_property
    def tracked_keys(self) -> list[FindingKey]:
        """The checks that the status follows: the model's judged checks, or else its others, or else those of the data.

        The primary check comes first.
        """
        model_keys = [key for key in self.old_risk.signs if is_model_check(key)]
        return [key for key in model_keys if self._is_judged(key)] or model_keys or list(self.old_risk.signs)

    @cached_property
    def rated_estimates(self) -> tuple[RatedEstimate, ...]:
        return list_rated_estimates(self.old_risk, self.previous)

    @cached_property
    def tracked_findings(self) -> list[Finding]:
        """The findings of `current` on `tracked_keys`."""
        return [finding for key in self.tracked_keys for finding in find_current_findings(key, self.current)]

    @cached_property
    def worsened_key(self) -> FindingKey | None:
        """The first of `tracked_keys` whose estimate is significantly worse."""
        return next((key for key in self.tracked_keys if self._find_direction(key) == "worse"), None)

    @cached_property
    def improved_key(self) -> FindingKey | None:
        """The primary check, if its estimate is significantly better."""
        return next((key for key in self.tracked_keys[:1] if self._find_direction(key) == "better"), None)

    @property
    def is_primary_check_resolved(self) -> bool:
        """True if the primary check now passes, or has no finding."""
        findings = [finding for key in self.tracked_keys[:1] for finding in find_current_findings(key, self.current)]
        return all(finding.verdict == "pass" for finding in findings)

    @property
    def is_primary_check_testable(self) -> bool:
        """True if the primary check has an interval in both audits. Otherwise any change of its value counts."""
        return any(
            find_interval(key, self.current) and any(matches_key(estimate, key) for estimate in self.rated_estimates)
            for key in self.tracked_keys[:1]
        )

    @property
    def is_rating_obsolete(self) -> bool:
        """True if `old_risk` was never established, and other verdict rules rated it."""
        return self.old_risk.provisional and self.previous.verdict_revision != self.current.verdict_revision

    def is_newly_adverse(self, key: FindingKey) -> bool:
        """Return True if the check `key` of `current` is not behind `old_risk`, and passed or had no finding before."""
        if any(matches_key(old_key, key) for old_key in self.old_risk.signs):
            return False
        return all(finding.verdict in ("pass", "not_assessed") for finding in find_current_findings(key, self.previous))

    def _find_direction(self, key: FindingKey) -> Direction | None:
        return find_significant_direction(key, self.rated_estimates, self.current)

    def _is_judged(self, key: FindingKey) -> bool:
        """Return True if the check `key` has a criterion, and not only a warning level, in the latest audit of it."""
        findings = find_current_findings(key, self.current) or find_current_findings(key, self.previous)
        return any(not finding.criterion.warning for finding in findings)
