"""Loading the user's data as one training set and one test set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from square_ai.clock import get_current_date
from square_ai.data import AnalysisContext, DatasetCollection, open_datasets
from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.probes.feature_matrix import FeatureMatrix
from square_ai.probes.probe_sampling import find_column_name, sample_feature_matrix
from square_ai.records.dataset_info import DatasetInfo
from square_ai.records.study_result import StudySplitInfo
from square_ai.settings import TRAINING_DATASET_NAME, AuditRequest, Settings
from square_ai.studies.labeled_examples import LabeledExamples, build_feature_frames
from square_ai.studies.train_test_split import mask_publishable_rows, split_rows
from square_ai.summaries import UNKNOWN, BoolArray, Distribution, IntArray
from square_ai.tasks import get_declared_task

_MAX_SAMPLED_ROWS = 100_000
_TEST_DATASET_NAME = "test"
_NON_FEATURE_ROLES = ("id", "subject_id", "label", "prediction", "score", "decision", "weight")


@dataclass(frozen=True)
class StudyDataset:
    train: LabeledExamples
    test: LabeledExamples
    is_exempt: BoolArray
    """In the shape of `test.group_codes`: True where the group is declared `exempt`."""
    group_names: dict[str, list[str]]
    """For each sensitive attribute, in the order of the columns of `group_codes`, the group that each code names."""
    source_distributions: dict[tuple[str, ...], Distribution]
    """The group sizes in the whole data set that `train` comes from, for each attribute and for their intersection."""
    positive_class: str
    train_info: StudySplitInfo
    test_info: StudySplitInfo
    notices: list[Message]


def load_study_dataset(request: AuditRequest, seed: int, on_progress: Callable[[str], None]) -> StudyDataset:
    """Read, sample and split the data of `request`. Raise `InputError` if it cannot train a binary classifier."""
    settings = request.settings
    _validate_settings(settings)
    parameters = settings.parameters.with_changes(probe_rows=_MAX_SAMPLED_ROWS, probe_seed=seed)
    on_progress(Message("studies.reading_data"))
    with open_datasets(replace(request, settings=settings.with_changes(parameters=parameters))) as collection:
        tabulations = {
            name: SummaryBuilder(grouped_counts, settings.label, settings.min_group)
            for name, grouped_counts in collection.get_grouped_counts().items()
        }
        if collection.binary_classes is None:
            raise InputError(Message("studies_errors.label_not_binary", label=settings.label))
        contexts = [
            AnalysisContext(
                collection=collection,
                dataset_name=name,
                summary_builders=tabulations,
                required_summary_types=set(),
                audit_date=get_current_date(),
                on_progress=on_progress,
            )
            for name in _select_dataset_names(collection)
        ]
        return _build_study_dataset(contexts, collection.binary_classes.positive)


def _validate_settings(settings: Settings) -> None:
    if missing_keys := [key for key in ("label", "sensitive") if not getattr(settings, key)]:
        raise InputError(Message("studies_errors.settings_missing", keys=missing_keys))
    task = get_declared_task(settings)
    if not task.has_classes:
        raise InputError(Message("studies_errors.task_unsupported", task=task.name))


def _select_dataset_names(collection: DatasetCollection) -> list[str]:
    """Return `train` and `test` if both have labels, or else the one labeled data set to split."""
    label = collection.settings.label
    labeled_names = [name for name, dataset in collection.datasets.items() if dataset.has_column(label)]
    if TRAINING_DATASET_NAME not in labeled_names:
        return labeled_names[:1]
    if _TEST_DATASET_NAME not in labeled_names:
        return [TRAINING_DATASET_NAME]
    return [TRAINING_DATASET_NAME, _TEST_DATASET_NAME]


def _build_study_dataset(contexts: Sequence[AnalysisContext], positive_class: str) -> StudyDataset:
    """Take the training rows from the first of `contexts` and the test rows from the last, which may be the same."""
    train_context, test_context = contexts[0], contexts[-1]
    collection, settings = train_context.collection, train_context.collection.settings
    feature_names = _select_feature_names(contexts)
    samples = [_sample_labeled_rows(context, feature_names) for context in contexts]
    train_rows, test_rows = split_rows(samples[0], samples[-1], test_context.dataset.subject_column_name)

    shared_levels = {attribute: _merge_levels(contexts, attribute) for attribute in settings.sensitive}
    train_features, test_features = build_feature_frames(train_rows, test_rows, feature_names)
    train = _build_examples(train_context, train_rows, train_features, shared_levels)
    test = _build_examples(test_context, test_rows, test_features, shared_levels)
    test = test.select_rows(mask_publishable_rows(test.group_codes, settings.min_group))
    if len(np.unique(train.labels)) < 2:
        raise InputError(Message("studies_errors.training_label_missing", dataset=train_context.dataset.display_name))
    if len(np.unique(test.labels)) < 2:
        raise InputError(Message("studies_errors.test_label_missing", dataset=test_context.dataset.display_name))

    info_by_name = {info.dataset: info for info in collection.describe_datasets()}
    return StudyDataset(
        train=train,
        test=test,
        is_exempt=_mask_exempt_groups(collection, test.group_codes, shared_levels),
        group_names=shared_levels,
        source_distributions=_collect_distributions(train_context),
        positive_class=positive_class,
        train_info=_describe_split(info_by_name[train_context.dataset_name], len(train)),
        test_info=_describe_split(info_by_name[test_context.dataset_name], len(test)),
        notices=_collect_notices(settings, info_by_name, [context.dataset_name for context in contexts]),
    )


def _select_feature_names(contexts: Sequence[AnalysisContext]) -> list[str]:
    """Return `features`, or else all shared columns, in either case without labels, IDs, weights and model outputs."""
    settings, train_dataset = contexts[0].collection.settings, contexts[0].dataset
    excluded_names = [name for role, name in settings.role_columns if role in _NON_FEATURE_ROLES]
    for column_names in settings.counterfactual_predictions.values():
        excluded_names += column_names
    excluded_columns = {find_column_name(train_dataset, name) for name in excluded_names}

    feature_names = []
    for name in settings.features or train_dataset.columns:
        incomplete_datasets = [context.dataset for context in contexts if not find_column_name(context.dataset, name)]
        if incomplete_datasets and settings.features:
            raise incomplete_datasets[0].make_missing_column_error(name, "features")
        if not incomplete_datasets and find_column_name(train_dataset, name) not in excluded_columns:
            feature_names.append(name)
    if not feature_names:
        raise InputError(Message("studies_errors.no_features"))
    return feature_names


def _sample_labeled_rows(context: AnalysisContext, feature_names: Sequence[str]) -> FeatureMatrix:
    """Sample the features, the label and the identifiers, and drop the rows without a label."""
    settings = context.collection.settings
    role_columns = (settings.label, settings.id, settings.subject_id)
    role_names = [str(name) for name in role_columns if context.dataset.has_column(name)]
    context.on_progress(Message("probes.sampling", dataset=context.dataset_name))
    with context.dataset.translate_errors():
        rows = sample_feature_matrix(context, [*feature_names, *role_names])
    return rows.select_rows(_encode_labels(context, rows) != UNKNOWN)


def _encode_labels(context: AnalysisContext, rows: FeatureMatrix) -> IntArray:
    label = str(context.collection.settings.label)
    return rows[label].map_codes(context.collection.label_encoder.get_class_codes(label))


def _merge_levels(contexts: Sequence[AnalysisContext], attribute: str) -> list[str]:
    """Return the names of the groups of `attribute` in any of the data sets, in order of first appearance."""
    levels: list[str] = []
    for context in contexts:
        levels += context.summary_builder.grouped_counts.get_factor(attribute).levels
    return list(dict.fromkeys(levels))


def _build_examples(
    context: AnalysisContext, rows: FeatureMatrix, features: pd.DataFrame, shared_levels: Mapping[str, list[str]]
) -> LabeledExamples:
    """Combine `features` with the labels of `rows`, and with their groups as indices into `shared_levels`."""
    group_columns = []
    for attribute, levels in shared_levels.items():
        dataset_levels = context.summary_builder.grouped_counts.get_factor(attribute).levels
        # The code UNKNOWN, which is -1, indexes the extra last element.
        shared_codes = np.array([*(levels.index(level) for level in dataset_levels), UNKNOWN])
        group_columns.append(shared_codes[rows.group_codes[attribute]])
    return LabeledExamples(features, _encode_labels(context, rows), np.column_stack(group_columns))


def _mask_exempt_groups(
    collection: DatasetCollection, group_codes: IntArray, shared_levels: Mapping[str, list[str]]
) -> BoolArray:
    """Return the mask of the elements of `group_codes` that refer to an exempt group."""
    masks = []
    for (attribute, levels), codes in zip(shared_levels.items(), group_codes.T, strict=True):
        exempt_levels = collection.attribute_encoders[attribute].exemption_reasons
        masks.append(np.isin(codes, [code for code, level in enumerate(levels) if level in exempt_levels]))
    return np.column_stack(masks)


def _collect_distributions(context: AnalysisContext) -> dict[tuple[str, ...], Distribution]:
    """Return the distribution of each sensitive attribute and then, if there are several, of their intersection."""
    sensitive = context.collection.settings.sensitive
    summaries = context.summary_builder.iter_summaries()
    distributions = {summary.attributes: summary for summary in summaries if isinstance(summary, Distribution)}
    single_attributes = [(attribute,) for attribute in sensitive]
    return {attributes: distributions[attributes] for attributes in [*single_attributes, sensitive]}


def _describe_split(info: DatasetInfo, row_count: int) -> StudySplitInfo:
    return StudySplitInfo(dataset=info.dataset, sha256=info.sha256, rows_used=info.rows_used, rows=row_count)


def _collect_notices(
    settings: Settings, info_by_name: Mapping[str, DatasetInfo], used_names: Sequence[str]
) -> list[Message]:
    """Return the notices of the data sets `used_names`, and those on the inputs that a study ignores."""
    notices = [
        Message("studies.dataset_notice", dataset=name, notice=notice)
        for name in used_names
        for notice in info_by_name[name].notices
    ]
    if unused_names := [name for name in info_by_name if name not in used_names]:
        notices.append(Message("studies.datasets_unused", datasets=unused_names))
    if settings.weight:
        notices.append(Message("studies.weights_ignored"))
    return notices
