"""The summary that `demo`, `audit`, `render` and `sign` print after they write a dossier."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from square_ai.cli.console import WARNING_COLOR, print_line, print_wrapped
from square_ai.messages import Message, join_sentences
from square_ai.messages.formatting import format_intersection

if TYPE_CHECKING:
    from square_ai.output import WriteResult
    from square_ai.records import Evaluation, Risk

_MAX_ITEMS = 5
"""The limit on each list in the summary."""
_LEVEL_COLORS = {"critical": "red", "high": "red", "medium": "yellow"}


def print_audit_summary(result: "WriteResult") -> None:
    """Print the headline, the top risks, the checks that did not pass, the changes, and `print_write_summary`."""
    evaluation = result.evaluation
    _print_headline(evaluation)
    _print_risks(evaluation)
    _print_adverse_checks(evaluation)
    _print_dataset_notices(evaluation)
    _print_changes(evaluation)
    print_write_summary(result)


def print_write_summary(result: "WriteResult") -> None:
    """Print the actions that are pending in the workbook, the notices of `result`, and the paths of its files."""
    from square_ai.output.manifest import MANIFEST_FILENAME, WORKBOOK_FILENAME

    if WORKBOOK_FILENAME in result.files:
        for action in _iter_pending_actions(result.evaluation):
            print_wrapped(action, color=WARNING_COLOR)
    for notice in result.notices:
        print_line(notice)
    print_written_paths(path for name, path in result.files.items() if name != MANIFEST_FILENAME)


def print_written_paths(paths: Iterable[Path]) -> None:
    for path in paths:
        print_line(Message("cli.file_written", path=path))


def _print_headline(evaluation: "Evaluation") -> None:
    system_name = evaluation.settings.system.name or Message("cli.unnamed_audit")
    dataset_sizes = [
        Message("cli.dataset_size", row_count=source.rows_used, dataset=source.dataset) for source in evaluation.inputs
    ]
    print_wrapped(Message("cli.audit_title", system_name=system_name, dataset_sizes=dataset_sizes), bold=True)
    print_wrapped(evaluation.headline)


def _print_risks(evaluation: "Evaluation") -> None:
    """Print the highest-ranked open risks, the risks that this audit closed, and the count of the other open ones."""
    open_risks = evaluation.open_risks
    for rank, risk in enumerate(open_risks[:_MAX_ITEMS], start=1):
        print_line()
        heading = Message("cli.ranked_risk", rank=rank, title=risk.title, rating=risk.rating_summary)
        print_wrapped(heading, hanging_indent=3, bold=True, color=_LEVEL_COLORS.get(risk.level or ""))
        # The event of a risk that was not measured describes a previous audit.
        event = None if risk.status == "not measured" else risk.event
        print_wrapped(join_sentences([event, risk.status_reason]), indent=3)
    print_line()
    if closed_titles := [risk.title for risk in evaluation.risks if _is_newly_closed(risk)]:
        print_wrapped(Message("cli.risks_closed", titles=closed_titles, max_items=_MAX_ITEMS))
    if len(open_risks) > _MAX_ITEMS:
        print_wrapped(Message("cli.risks_omitted", risk_count=len(open_risks) - _MAX_ITEMS))


def _is_newly_closed(risk: "Risk") -> bool:
    """Return True if `risk` is closed, and was open in the previous audit."""
    return not risk.is_open and bool(risk.history) and risk.history[-1].status != risk.status


def _print_adverse_checks(evaluation: "Evaluation") -> None:
    """Print one line each for the failed, the inconclusive and the unassessed checks, and the observations."""
    for verdict in ("fail", "inconclusive", "not_assessed", "observation"):
        checks = _describe_checks(evaluation, verdict)
        if len(checks) > _MAX_ITEMS:
            checks = [*checks[:_MAX_ITEMS], Message("cli.checks_omitted")]
        if checks:
            print_wrapped(Message(f"cli.verdict_{verdict}", checks=checks), hanging_indent=2)


def _describe_checks(evaluation: "Evaluation", verdict: str) -> list[str]:
    """Return the title of each measure that has a finding with `verdict`, with the attributes of those findings."""
    from square_ai.records.attestation import EXPIRY_MEASURE_ID

    measure_titles: dict[str, str] = {EXPIRY_MEASURE_ID: Message("cli.expired_attestation")}
    measure_titles |= {definition.id: definition.title for definition in evaluation.definitions}
    attributes_by_title: defaultdict[str, list[str]] = defaultdict(list)
    for finding in evaluation.findings:
        if finding.verdict == verdict:
            title = measure_titles.get(finding.measure, finding.measure)
            attributes_by_title[title].append(format_intersection(finding.attributes))

    descriptions = []
    for title, attributes in attributes_by_title.items():
        names = [name for name in dict.fromkeys(attributes) if name]
        descriptions.append(Message("cli.check_with_attributes", title=title, attributes=names) if names else title)
    return descriptions


def _print_dataset_notices(evaluation: "Evaluation") -> None:
    notices = [(source.dataset, notice) for source in evaluation.inputs for notice in source.notices]
    for dataset, notice in notices[:_MAX_ITEMS]:
        print_wrapped(Message("cli.dataset_notice", dataset=dataset, notice=notice))


def _print_changes(evaluation: "Evaluation") -> None:
    """Print the headline of any comparison with a previous audit, and the changes that it warns about."""
    if evaluation.comparison is None:
        return
    print_wrapped(evaluation.comparison.headline)
    for change in evaluation.comparison.changes_with_warnings[:_MAX_ITEMS]:
        warning = Message("cli.change_warning", subject=change.subject, warning=change.warning)
        print_wrapped(warning, color=WARNING_COLOR)


def _iter_pending_actions(evaluation: "Evaluation") -> Iterator[Message]:
    """Yield a line for the risks that lack a decision, and for each overdue plan and invalid acceptance."""
    if undecided_ids := [risk.id for risk in evaluation.open_risks if _needs_decision(risk)]:
        yield Message("cli.decisions_missing", risk_ids=undecided_ids, max_items=_MAX_ITEMS)
    for risk in evaluation.open_risks:
        if risk.is_overdue(evaluation.date):
            yield Message("cli.plan_overdue", risk_id=risk.id, due_date=risk.decision.due)
        if risk.acceptance and not risk.is_accepted:
            yield Message("cli.acceptance_invalid", risk_id=risk.id, reason=risk.acceptance.reason)


def _needs_decision(risk: "Risk") -> bool:
    """Return True if `risk` is neither within the appetite nor accepted, and lacks an owner or a treatment."""
    if risk.within_appetite or risk.is_accepted:
        return False
    return not (risk.owner and risk.decision.treatment)
