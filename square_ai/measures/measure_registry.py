"""The registry of built-in and user-defined measures, and the `@measure` decorator that fills it."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

from square_ai.errors import InputError, format_suggestion
from square_ai.measures.measure_families import Family, get_family
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message
from square_ai.records import ClauseCitation, MeasureDefinition, MeasureResult
from square_ai.records.fairness_guidance import NotionProfile
from square_ai.records.harm_ids import HarmId
from square_ai.records.measure_metadata import (
    Bias,
    DisplayOptions,
    DossierSection,
    NotionScope,
    ParsedDocstring,
    Unit,
    parse_docstring,
)
from square_ai.settings import MeasureParameters
from square_ai.summaries import Distribution, GroupOutcomes, Summary
from square_ai.tasks import Task, Tasks

MeasureFormula = Callable[..., MeasureResult | float | None]
_FormulaT = TypeVar("_FormulaT", bound=MeasureFormula)

StatementStyle = Literal[
    "value",
    "remark",
    "worst_subgroup",
    "uneven_groups",
    "absent_groups",
    "undersized_groups",
    "underrepresented_groups",
]
"""What a finding states: the value, the result's remark alone, the worst subgroup's gap, or the value and the groups of
a `Distribution` that cause it."""
RiskGrading = Literal["effect_size", "zero_is_chance", "any_occurrence", "absent_groups"]
"""How an adverse finding sets a risk's likelihood.

- "effect_size": by the size of the gap, of the miss or of the faulty share.
- "zero_is_chance": likewise, but a value of 0 or less is no better than chance and gets the highest grade.
- "any_occurrence": one occurrence causes the harm, however many columns the table has.
- "absent_groups": even a warning means that a group has no rows.
"""
CollectionRole = Literal["target", "monitored"]
"""A data collection plan adds rows until each "target" meets its criterion, and projects the "monitored" values too."""

_DEFAULT_DISPLAY = DisplayOptions()
_MEASURE_ID_PATTERN = re.compile(r"[a-z][a-z0-9_]*\.[a-z][a-z0-9_]*")
_SUBTITLE_SEPARATOR = ": "


@dataclass(frozen=True, kw_only=True)
class Measure:
    """A registered formula with its metadata. `measure` documents the fields that are named after its keywords."""

    id: str
    title: Message
    """Has the code `measure_titles.<id>`. The English text is declared beside the formula, not in the catalog."""
    description: str
    """The formula's docstring."""
    range: tuple[float | None, float | None]
    is_in_label_units: bool
    better: Literal["higher", "lower"] | None
    summary_type: type[Summary]
    formula: MeasureFormula
    of_model: bool
    methods: tuple[str, ...]
    precondition: Callable[[Any], bool] | None
    """A predicate that selects the summaries of `summary_type` to which the measure applies."""
    required_inputs: Message
    """The inputs that the user must supply for the measure to run."""
    ratio_description: Message | None
    """What the result's numerator and denominator count, such as "cells are present"."""
    needs_label: bool
    supported_tasks: Tasks
    docstring: ParsedDocstring
    section: DossierSection
    unit: Unit
    display: DisplayOptions
    statement: StatementStyle
    harm: HarmId
    """The harm that an adverse finding indicates, unless `compares_groups` applies."""
    compares_groups: bool
    """True if an adverse finding on sensitive attributes indicates unequal treatment."""
    risk_grading: RiskGrading
    notion_profile: NotionProfile | None
    """None unless the measure is a fairness notion."""
    collection_role: CollectionRole | None
    revision: int

    @cached_property
    def family(self) -> str:
        """The part of `id` before the dot."""
        return self.id.partition(".")[0]

    @cached_property
    def short_title(self) -> Message:
        """`title` without its subtitle, if it has the form "Title: subtitle"."""
        main_title, separator, _ = self.title.partition(_SUBTITLE_SEPARATOR)
        return Message.from_text(main_title, f"measure_short_titles.{self.id}") if separator else self.title

    @cached_property
    def parameter_names(self) -> tuple[str, ...]:
        """The formula's keyword-only parameters, each of which names a field of `MeasureParameters`."""
        parameters = inspect.signature(self.formula).parameters.values()
        return tuple(parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY)

    def get_range(self, task: Task) -> tuple[float | None, float | None]:
        """Return the minimum and the maximum value in an audit of `task`."""
        return task.get_value_range(self.family, self.range) if self.is_in_label_units else self.range

    def build_definition(self, clauses: tuple[ClauseCitation, ...], task: Task) -> MeasureDefinition:
        """Return the record of this measure that an evaluation of `task` stores, citing `clauses`."""
        return MeasureDefinition(
            id=self.id,
            title=self.title,
            description=self.description,
            range=self.get_range(task),
            better=self.better,
            of_model=self.of_model,
            methods=self.methods,
            clauses=clauses,
            synopsis=self.docstring.synopsis,
            formula=self.docstring.formula,
            section=self.section,
            unit=self.unit,
            display=self.display,
            revision=self.revision,
        )

    def resolve_method(self, method: str | None) -> str | None:
        """Return `method` or, if it is None, the first of `methods`. The result is None if there are none."""
        return method or next(iter(self.methods), None)

    def applies_to(self, summary: Summary, parameters: MeasureParameters) -> bool:
        """Return True if `summary` meets the type and the precondition, and `parameters` has every required value."""
        return (
            isinstance(summary, self.summary_type)
            and (self.precondition is None or self.precondition(summary))
            and all(getattr(parameters, name) is not None for name in self.parameter_names)
        )

    def compute_result(self, summary: Summary, method: str | None, parameters: MeasureParameters) -> MeasureResult:
        """Apply the formula to `summary`. `method` is one of `methods`, or None if there are none.

        A formula may return a bare number. None, NaN and infinity become an undefined result.
        """
        arguments = (summary, method) if self.methods else (summary,)
        keyword_arguments = {name: getattr(parameters, name) for name in self.parameter_names}
        result = self.formula(*arguments, **keyword_arguments)
        if isinstance(result, MeasureResult):
            return result
        if result is None or not math.isfinite(result):
            return undefined(Message("measures.non_finite_value"))
        return MeasureResult(value=float(result))


MEASURES: dict[str, Measure] = {}
"""Every registered measure by ID, in registration order."""


def measure(
    id: str,
    *,
    title: str,
    needs: type[Summary],
    range: tuple[float | None, float | None] = (0, 1),
    better: Literal["higher", "lower"] | None = "higher",
    methods: tuple[str, ...] = (),
    when: Callable[[Any], bool] | None = None,
    supply: str | None = None,
    counts: str | None = None,
    of_model: bool | None = None,
    needs_label: bool = True,
    tasks: Tasks | None = None,
    section: DossierSection | None = None,
    unit: Unit | None = None,
    display: DisplayOptions = _DEFAULT_DISPLAY,
    statement: StatementStyle = "value",
    harm: HarmId | None = None,
    risk_grading: RiskGrading = "effect_size",
    bias: Bias | None = None,
    scope: NotionScope = "group",
    collection_role: CollectionRole | None = None,
    is_in_label_units: bool = False,
    revision: int = 1,
) -> Callable[[_FormulaT], _FormulaT]:
    """Return a decorator that registers a function of one summary as a measure.

    The function's docstring is printed as the measure's definition. Its keyword-only parameters receive the audit's
    `parameters` of the same names. The keywords from `section` on are metadata by which later stages select measures.

    Args:
        id: The identifier, as `family.name` in lower case.
        title: The name that outputs show. Text after ": " is a subtitle, which lists of measures may omit.
        needs: The summary type. The measure runs once on each summary of this type.
        range: The minimum and the maximum value. None means unbounded.
        better: The direction in which values improve, or None if there is none.
        methods: Alternative computations, passed as the function's second argument. The first is the default.
        when: A predicate that selects the summaries to run on.
        supply: The inputs that the user must supply for the measure to run. Defaults to those of `needs`.
        counts: What the result's numerator and denominator count, to complete "3 of 10 ...": "cells are present".
        of_model: True if the value estimates the model's behaviour, False if it is an exact property of the data.
            Defaults to `needs.is_model_estimate`.
        needs_label: For a measure of the model, True if missing or faulty labels can bias it.
        tasks: The tasks that the measure supports. An audit of another task does not list it as unmeasured. Defaults
            to those of `needs`.
        section: The dossier section that presents the measure. Defaults to the family's.
        unit: How values are formatted. Defaults to "share" if `range` is (0, 1), otherwise to "number".
        display: The order, headings and notes within `section`.
        statement: What a finding on the measure states.
        harm: The harm that an adverse finding indicates. Defaults to the family's.
        risk_grading: How an adverse finding sets the likelihood of its risk.
        bias: For a fairness notion, what satisfying it does to a bias in the labels.
        scope: Whom a fairness notion compares. Ignored without `bias`.
        collection_role: For a measure of a `Distribution`, its role in data collection plans.
        is_in_label_units: True if, for a numeric label, the value is in the label's units and may exceed `range`.
        revision: Increment it when the same data and settings give other numbers, groups or message codes, whether
            the formula or an earlier stage changed. `verify --data` skips measurements of another revision.

    Raises:
        InputError: From the decorator, if `id` is malformed or belongs to another module's measure, or if the
            function has no docstring or an unknown keyword-only parameter.
    """

    def register_formula(formula: _FormulaT) -> _FormulaT:
        description = inspect.getdoc(formula) or ""
        is_model_estimate = needs.is_model_estimate if of_model is None else of_model
        family = get_family(id)
        new_measure = Measure(
            id=id,
            title=Message.from_text(title, f"measure_titles.{id}"),
            description=description,
            range=range,
            is_in_label_units=is_in_label_units,
            better=better,
            summary_type=needs,
            formula=formula,
            of_model=is_model_estimate,
            methods=methods,
            precondition=when,
            required_inputs=_ensure_message(supply or needs.required_inputs),
            ratio_description=_ensure_message(counts) if counts else None,
            needs_label=needs_label,
            supported_tasks=tasks or needs.supported_tasks,
            docstring=parse_docstring(description),
            section=section or family.section,
            unit=unit or ("share" if range == (0, 1) else "number"),
            display=display,
            statement=statement,
            harm=harm or _get_default_harm(family, needs, of_model=is_model_estimate),
            compares_groups=family.compares_groups or needs in (Distribution, GroupOutcomes),
            risk_grading=risk_grading,
            notion_profile=NotionProfile(measure=id, scope=scope, bias=bias) if bias else None,
            collection_role=collection_role,
            revision=revision + needs.revision_offset,
        )
        _validate_registration(new_measure)
        MEASURES[id] = new_measure
        return formula

    return register_formula


def select_measures(names: tuple[str, ...]) -> list[Measure]:
    """Return the measures whose ID or family is in `names`, in registration order, or all if `names` is empty.

    Raises:
        InputError: If a name is neither a measure ID nor a family.
    """
    families = sorted({entry.family for entry in MEASURES.values()})
    for name in names:
        if name not in MEASURES and name not in families:
            suggestion = format_suggestion(name, [*families, *MEASURES])
            raise InputError(Message("measures.unknown_measure", name=name, suggestion=suggestion, families=families))
    return [entry for entry in MEASURES.values() if not names or entry.id in names or entry.family in names]


def _validate_registration(new_measure: Measure) -> None:
    """Raise `InputError` if `new_measure` may not be added to `MEASURES`."""
    measure_id = new_measure.id
    if not _MEASURE_ID_PATTERN.fullmatch(measure_id):
        raise InputError(Message("measures.invalid_id", measure_id=measure_id))
    if not new_measure.description:
        raise InputError(Message("measures.missing_docstring", measure_id=measure_id))
    # A module may replace its own measure, so that a notebook cell can be run again.
    existing_measure = MEASURES.get(measure_id)
    if existing_measure and existing_measure.formula.__module__ != new_measure.formula.__module__:
        raise InputError(Message("measures.duplicate_id", measure_id=measure_id))
    known_names = MeasureParameters.model_fields
    for name in new_measure.parameter_names:
        if name not in known_names:
            raise InputError(
                Message("measures.unknown_parameter", measure_id=measure_id, name=name, known_names=list(known_names))
            )


def _ensure_message(text: str) -> Message:
    """Return `text` itself if it is a `Message`, and otherwise wrap it as verbatim text."""
    return text if isinstance(text, Message) else Message.from_text(text)


def _get_default_harm(family: Family, summary_type: type[Summary], *, of_model: bool) -> HarmId:
    """Return the harm of `family`, or else the generic harm of the model (if `of_model`) or of the data.

    A family's harm does not apply if `summary_type` is `Distribution`: uneven classes are not missing values.
    """
    if family.harm and summary_type is not Distribution:
        return family.harm
    return HarmId.WRONG_DECISIONS if of_model else HarmId.FAULTY_DATA
