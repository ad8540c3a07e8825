"""Process fairness: the counts of a survey that asks whether it is fair to use each feature."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from square_ai.checksums import BackgroundHasher
from square_ai.data import AnalysisContext
from square_ai.data.backends.sql_builder import build_conditional_count, build_conjunction
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.probes.probe_sampling import find_column_name
from square_ai.settings import TRAINING_DATASET_NAME, AuditRequest, DatasetSettings, Settings
from square_ai.summaries.grouped_counts import MAX_MISSING_RATIO
from square_ai.summaries.probe_results import FeatureSurveyResults
from square_ai.summaries.probe_summary import EventCounts

_SURVEY_DATASET_NAME = "survey"


def summarize_feature_survey(context: AnalysisContext) -> Iterator[FeatureSurveyResults]:
    """Yield the counts of the `feature_survey` file for one data set of the audit, and nothing for the others.

    The survey describes the model, so it is reported once: with the last data set other than the training set, if any.
    """
    settings = context.collection.settings
    evaluation_names = [name for name in settings.data if name != TRAINING_DATASET_NAME]
    reporting_name = evaluation_names[-1] if evaluation_names else TRAINING_DATASET_NAME
    if context.dataset_name != reporting_name:
        return
    survey_settings = Settings(
        data={_SURVEY_DATASET_NAME: DatasetSettings(path=settings.feature_survey)}, features=settings.features
    )
    request = AuditRequest(survey_settings, context.collection.request.base_directory)
    with closing(BackgroundHasher()) as hasher:
        survey = OpenDataset(_SURVEY_DATASET_NAME, request, context.dataset.engine, hasher)
        with survey.translate_errors():
            yield _count_answers(survey, settings.features or (), settings.min_group)


def _count_answers(survey: OpenDataset, feature_names: Sequence[str], min_respondents: int) -> FeatureSurveyResults:
    """Count who approves of each feature, and of all, among the respondents who answer for every feature."""
    if missing_names := [name for name in feature_names if not find_column_name(survey, name)]:
        return FeatureSurveyResults(undefined_reason=Message("probes.survey_omits_features", features=missing_names))
    columns = survey.get_typed_columns([str(find_column_name(survey, name)) for name in feature_names])
    _validate_answers(survey, feature_names, columns)

    approvals = [column.boolean_sql for column in columns]
    is_complete = build_conjunction([f"{approval} IS NOT NULL" for approval in approvals])
    complete_approvals = [f"{is_complete} AND {approval}" for approval in approvals]
    respondent_count, complete_count, all_approved_count, *approval_counts = _count_matching_rows(
        survey, columns, ["TRUE", is_complete, build_conjunction(approvals), *complete_approvals]
    )
    if complete_count < min_respondents:
        return FeatureSurveyResults(undefined_reason=Message("probes.survey_too_small", min_count=min_respondents))

    incomplete_count = respondent_count - complete_count
    assumptions = [Message("probes.survey_random_sample")]
    if incomplete_count:
        assumptions.append(
            Message("probes.survey_incomplete", incomplete_count=incomplete_count, respondent_count=respondent_count)
        )
    if survey.sha256:
        assumptions.append(Message("probes.survey_checksum", sha256=survey.sha256.result()))
    return FeatureSurveyResults(
        all_features_counts=EventCounts("", all_approved_count, complete_count),
        counts_by_feature=tuple(
            EventCounts(name, approval_count, complete_count)
            for name, approval_count in zip(feature_names, approval_counts, strict=True)
        ),
        incomplete_response_count=incomplete_count if incomplete_count > MAX_MISSING_RATIO * respondent_count else 0,
        assumptions=tuple(assumptions),
    )


def _validate_answers(survey: OpenDataset, feature_names: Sequence[str], columns: list[ColumnExpressions]) -> None:
    """Raise `InputError` if one of `columns` has an answer that is neither Boolean nor missing."""
    conditions = [f"{column.boolean_sql} IS NULL AND NOT is_null_token({column.text_sql})" for column in columns]
    for name, invalid_count in zip(feature_names, _count_matching_rows(survey, columns, conditions), strict=True):
        if invalid_count:
            raise InputError(
                Message(
                    "probes_errors.invalid_survey_answers",
                    survey=survey.display_name,
                    column=name,
                    answer_count=invalid_count,
                )
            )


def _count_matching_rows(
    survey: OpenDataset, columns: list[ColumnExpressions], conditions: Sequence[str]
) -> tuple[int, ...]:
    """Return the number of rows that meet each of `conditions`, which refer to the cleaned `columns`."""
    select_list = ", ".join(build_conditional_count(condition) for condition in conditions)
    relation = build_cleaning_query(survey.filtered_relation, columns)
    return survey.engine.fetch_rows(f"SELECT {select_list} FROM {relation}")[0]
