"""Describing a risk of unequal treatment: whom it affects, whether their row counts may cause it, and what to do."""

from collections.abc import Sequence
from dataclasses import dataclass

from square_ai.messages import Message, join_sentences
from square_ai.records import Finding, GroupName, Treatment
from square_ai.records.mitigation_plan import CollectionPlan
from square_ai.risk.identification import RiskEvidence, is_model_finding
from square_ai.risk.likelihood import LikelihoodRating
from square_ai.risk.risk_description import RiskDescription
from square_ai.settings import Settings

_EFFECT_KEYS_BY_RATE_KIND = {
    "selection": "selection",
    "tpr": "equal_labels",
    "fpr": "equal_labels",
    "ppv": "higher_threshold",
    "npv": "higher_threshold",
    "misses": "adverse_errors",
    "accuracy": "accuracy",
}


@dataclass(frozen=True)
class _RepresentationLink:
    """The underrepresented groups that are also involved in a disparity of the model's output."""

    groups: list[GroupName]
    data_findings: list[Finding]
    """The findings that show these groups to be underrepresented."""
    is_established: bool
    """True if the disparity is a failure."""

    @property
    def undersized_groups(self) -> set[GroupName]:
        """The groups that fail a criterion on their size, and are not merely smaller than the others."""
        return {group for finding in self.data_findings if finding.verdict == "fail" for group in finding.groups}


def describe_unequal_treatment(
    evidence: RiskEvidence, rating: LikelihoodRating, settings: Settings, plans: Sequence[CollectionPlan]
) -> RiskDescription:
    """Describe the risk from its primary finding. `plans` provide the number of rows to collect."""
    if not is_model_finding(rating.primary_finding):
        return _describe_data_imbalance(evidence, rating.primary_finding, plans)
    link = _find_representation_link(evidence, rating)
    return RiskDescription(
        title=Message("risks.title_unequal_treatment", attributes=evidence.attributes),
        cause=_describe_cause(rating, link),
        effect=_describe_effect(rating, evidence.attributes, settings),
        treatments=_list_disparity_treatments(evidence, rating, link, settings, plans),
        affected_groups=rating.primary_finding.groups,
    )


def _list_underrepresented_groups(evidence: RiskEvidence) -> list[GroupName]:
    return list(dict.fromkeys(group for finding in evidence.data_findings for group in finding.groups))


def _find_representation_link(evidence: RiskEvidence, rating: LikelihoodRating) -> _RepresentationLink | None:
    """Return the underrepresented groups among those that `rating` involves, or None if there are none."""
    groups = [group for group in _list_underrepresented_groups(evidence) if group in rating.involved_groups]
    if not groups:
        return None
    data_findings = [finding for finding in evidence.data_findings if not set(groups).isdisjoint(finding.groups)]
    return _RepresentationLink(groups, data_findings, is_established=rating.primary_finding.verdict == "fail")


def _describe_data_imbalance(
    evidence: RiskEvidence, primary_finding: Finding, plans: Sequence[CollectionPlan]
) -> RiskDescription:
    """Describe a risk that rests on the data alone."""
    attributes = evidence.attributes
    underrepresented_groups = _list_underrepresented_groups(evidence)
    if underrepresented_groups:
        title = Message("risks.title_underrepresented_groups", attributes=attributes)
        cause = Message("risks.cause_underrepresented_groups", groups=underrepresented_groups)
    else:
        title = Message("risks.title_groups_differ", attributes=attributes)
        cause = Message("risks.cause_uneven_data", attributes=attributes)
    groups = underrepresented_groups or list(primary_finding.groups)
    avoidance = Message("risks.avoid_sole_reliance", groups=_describe_groups(groups, attributes))
    return RiskDescription(
        title=title,
        cause=cause,
        effect=Message("risks.effect_underrepresentation"),
        treatments=(
            _build_collection_treatment(groups, attributes, plans),
            Treatment(option="avoid", action=avoidance),
        ),
        affected_groups=tuple(underrepresented_groups),
    )


def _describe_linked_cause(link: _RepresentationLink) -> Message:
    return Message(
        "risks.cause_established_link" if link.is_established else "risks.cause_possible_link",
        groups=link.groups,
        finding_ids=[finding.id for finding in link.data_findings],
    )


def _describe_cause(rating: LikelihoodRating, link: _RepresentationLink | None) -> Message:
    """State what is known of the cause for each group that the primary finding involves."""
    involved_groups = rating.involved_groups
    if not involved_groups:
        return Message("risks.cause_unknown")
    if link is None:
        return Message("risks.cause_unknown_for_groups", groups=involved_groups)
    if unlinked_groups := [group for group in involved_groups if group not in link.groups]:
        unknown_cause = Message("risks.cause_unknown_for_groups", groups=unlinked_groups)
        return join_sentences([unknown_cause, _describe_linked_cause(link)])
    return _describe_linked_cause(link)


def _describe_effect(rating: LikelihoodRating, attributes: tuple[str, ...], settings: Settings) -> Message:
    """Describe what happens to the groups that are worse off, or to people in general if those are unknown."""
    finding = rating.primary_finding
    if not (finding.groups and finding.disparity):
        return Message(
            "risks.outcome_may_depend" if rating.is_provisional else "risks.outcome_depends", attributes=attributes
        )
    effect_key = _EFFECT_KEYS_BY_RATE_KIND[finding.disparity.rate_kind]
    return Message(
        f"risks.provisional_effect_{effect_key}" if rating.is_provisional else f"risks.established_effect_{effect_key}",
        people=settings.wording.people,
        attributes=attributes,
        groups=finding.groups,
    )


def _list_disparity_treatments(
    evidence: RiskEvidence,
    rating: LikelihoodRating,
    link: _RepresentationLink | None,
    settings: Settings,
    plans: Sequence[CollectionPlan],
) -> tuple[Treatment, ...]:
    """Return the treatments for a disparity in the model's output, in the recommended order."""
    finding, attributes = rating.primary_finding, evidence.attributes
    treatments = [
        _build_retraining_treatment(rating, attributes, settings),
        _build_review_treatment(finding, attributes),
    ]
    if link:
        collection = _build_collection_treatment(link.groups, attributes, plans)
        # More rows are the first remedy only if the group that the risk concerns is itself undersized.
        if finding.groups and finding.groups[0] in link.undersized_groups:
            treatments.insert(0, collection)
        else:
            treatments.append(collection)
    if rating.is_provisional:
        treatments.insert(0, build_retest_treatment(finding, finding.rows_to_settle))
    if finding.screening:
        groups = rating.involved_groups
        justification = Message("risks.justify_gap_for_groups" if groups else "risks.justify_gap", groups=groups)
        treatments.append(Treatment(option="retain", action=justification))
    return tuple(treatments)


def build_retest_treatment(finding: Finding, additional_row_count: int | None) -> Treatment:
    """Return the treatment of testing `finding` again, on `additional_row_count` more rows if that is known."""
    action = Message(
        "risks.retest_with_rows" if additional_row_count else "risks.retest_with_complete_data",
        row_count=additional_row_count,
        attributes=finding.attributes,
        finding_id=finding.id,
    )
    return Treatment(option="retain", action=action)


def _build_retraining_treatment(rating: LikelihoodRating, attributes: tuple[str, ...], settings: Settings) -> Treatment:
    features = {feature.casefold() for feature in settings.features or ()}
    if model_inputs := [attribute for attribute in attributes if attribute.casefold() in features]:
        action = Message("risks.retrain_without_attributes", attributes=model_inputs)
    else:
        action = Message("risks.retrain_without_proxies", attributes=attributes)
    if groups := rating.involved_groups:
        action = join_sentences([action, Message("risks.verify_gap_for_groups", groups=groups)])
    return Treatment(option="change the likelihood", action=action)


def _build_review_treatment(finding: Finding, attributes: tuple[str, ...]) -> Treatment:
    if finding.groups:
        action = Message("risks.review_group_decisions", attributes=attributes, groups=finding.groups)
    else:
        action = Message("risks.review_decisions")
    return Treatment(option="change the consequences", action=action)


def _build_collection_treatment(
    groups: list[GroupName], attributes: tuple[str, ...], plans: Sequence[CollectionPlan]
) -> Treatment:
    instruction = Message("risks.collect_rows", groups=_describe_groups(groups, attributes))
    action = join_sentences([instruction, _describe_planned_rows(groups, attributes, plans)])
    return Treatment(option="remove the source", action=action)


def _describe_groups(groups: list[GroupName], attributes: tuple[str, ...]) -> Message:
    """Name `groups`, or if there are none, refer to the smallest groups of `attributes`."""
    if groups:
        return Message("risks.named_groups", groups=groups)
    return Message("risks.smallest_groups", attributes=attributes)


def _describe_planned_rows(
    groups: list[GroupName], attributes: tuple[str, ...], plans: Sequence[CollectionPlan]
) -> Message | None:
    """Cite the first of `plans` that adds rows to `groups` to meet the criteria, or return None if none does."""
    for plan in plans:
        scenario = plan.get_scenario("criteria")
        if not scenario or not set(attributes) <= set(plan.attributes):
            continue
        attribute_indices = [plan.attributes.index(attribute) for attribute in attributes]
        group_row_count = 0
        for cell, added_row_count in zip(plan.groups, scenario.added, strict=True):
            if tuple(cell.group[index] for index in attribute_indices) in groups:
                group_row_count += added_row_count
        if group_row_count:
            return Message(
                "risks.all_planned_rows" if group_row_count == scenario.rows else "risks.some_planned_rows",
                dataset=plan.dataset,
                total_row_count=scenario.rows,
                group_row_count=group_row_count,
            )
    return None
