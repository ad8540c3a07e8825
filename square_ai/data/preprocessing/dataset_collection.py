"""All open data sets of one audit, with the encodings of groups and classes that they share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from typing import TypeVar

import numpy as np

from square_ai.checksums import BackgroundHasher
from square_ai.data.analyzers.duplicate_candidates import count_repeated_ids
from square_ai.data.analyzers.grouped_count_query import GroupedCountQuery, GroupSelectors
from square_ai.data.analyzers.score_counts import build_score_histogram
from square_ai.data.backends.engine_factory import start_engine
from square_ai.data.backends.protocol import Engine
from square_ai.data.preprocessing.category_encoding import CategoryVocabulary
from square_ai.data.preprocessing.column_validation import validate_columns
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.data.preprocessing.group_encoding import GroupEncoder
from square_ai.data.preprocessing.label_encoding import LabelEncoder
from square_ai.data.preprocessing.time_periods import sort_chronologically
from square_ai.messages import Message
from square_ai.records import BinaryClasses, DatasetInfo
from square_ai.settings import AuditRequest
from square_ai.summaries import GroupedCounts, Scores
from square_ai.summaries.grouped_counts import CategoricalFactor
from square_ai.tasks import get_declared_task

T = TypeVar("T")

_JUDGED_ROLES = ("prediction", "score", "weight")
"""The roles that serve to judge a model, which is never done on the training set."""


@contextmanager
def open_datasets(
    request: AuditRequest,
    *,
    materialize: bool = False,
    add_outputs: Callable[[OpenDataset], None] = lambda dataset: None,
) -> Iterator["DatasetCollection"]:
    """Start the engine and open every data set of `request` in it, until the context exits.

    Invalid input raises `InputError`, either here or in the first method that reads the invalid part. With
    `materialize`, each text file is parsed once into the engine, which is faster if all columns are analyzed.
    `add_outputs` may attach the model's outputs to each data set before its columns are validated.
    """
    with closing(start_engine(request)) as engine, closing(BackgroundHasher()) as hasher:
        yield DatasetCollection(request, engine, hasher, materialize=materialize, add_outputs=add_outputs)


class DatasetCollection:
    """The data sets of `request`. Every mapping by data set is in the order of the settings.

    Counts and encoders are computed on first use, and cached.
    """

    def __init__(
        self,
        request: AuditRequest,
        engine: Engine,
        hasher: BackgroundHasher,
        *,
        materialize: bool,
        add_outputs: Callable[[OpenDataset], None],
    ) -> None:
        self.request = request
        self.settings = request.settings
        self._engine = engine
        self.datasets = {name: OpenDataset(name, request, engine, hasher) for name in self.settings.data}
        for dataset in self.datasets.values():
            with dataset.translate_errors():
                add_outputs(dataset)
        self._validate_columns()
        if materialize:
            for dataset in self.datasets.values():
                with dataset.translate_errors():
                    dataset.materialize_text_file()

    @cached_property
    def repeated_id_counts(self) -> dict[str, int]:
        """By data set, the number of rows that repeat the `id` of another row."""
        counts = {}
        for name, dataset in self.datasets.items():
            with dataset.translate_errors():
                counts[name] = count_repeated_ids(dataset, self.settings.id)
        return counts

    @cached_property
    def repeated_subject_counts(self) -> dict[str, int]:
        """By data set, the number of rows whose person has an earlier row, going by `subject_id` or else by `id`."""
        counts = dict(self.repeated_id_counts)
        for name, dataset in self.datasets.items():
            if dataset.has_column(self.settings.subject_id):
                with dataset.translate_errors():
                    counts[name] = count_repeated_ids(dataset, self.settings.subject_id)
        return counts

    @cached_property
    def count_queries(self) -> dict[str, GroupedCountQuery]:
        """By data set, the executed query that groups its rows by attributes and classes."""
        queries = {}
        for name, dataset in self.datasets.items():
            with dataset.translate_errors():
                queries[name] = GroupedCountQuery(dataset, has_repeated_ids=self.repeated_subject_counts[name] > 0)
        return queries

    @cached_property
    def attribute_encoders(self) -> dict[str, GroupEncoder]:
        """The encoder of each sensitive attribute."""
        return {name: GroupEncoder(self._build_vocabulary(name), "sensitive") for name in self.settings.sensitive}

    @cached_property
    def factor_encoders(self) -> dict[str, GroupEncoder]:
        """The encoder of each sensitive attribute, each `strata` column and the `period` column."""
        slicing_encoders = {
            name: GroupEncoder(self._build_vocabulary(name), setting)
            for setting, name in self.settings.role_columns
            if setting in ("strata", "period")
        }
        return self.attribute_encoders | slicing_encoders

    @cached_property
    def label_encoder(self) -> LabelEncoder:
        class_columns = get_declared_task(self.settings).get_class_columns(self.settings)
        return LabelEncoder(
            self.settings,
            list(self.count_queries.values()),
            label=self._build_vocabulary(class_columns.get("label")),
            prediction=self._build_vocabulary(class_columns.get("prediction")),
            decision=self._build_vocabulary(class_columns.get("decision")),
        )

    @property
    def binary_classes(self) -> BinaryClasses | None:
        """None unless there are two classes and the positive one is known."""
        return self.label_encoder.binary_classes

    def get_grouped_counts(self) -> dict[str, GroupedCounts]:
        """Return the counts of the used rows by attributes and classes, for each data set."""
        return dict(self._grouped_counts)

    def recount_without(self, name: str, excluded_groups: GroupSelectors) -> GroupedCounts:
        """Return the counts of the data set `name`, with no band edge or median that depends on `excluded_groups`."""
        count_query = self.count_queries[name]
        with self.datasets[name].translate_errors():
            count_query.recount_without(self.to_group_keys(excluded_groups))
            self._grouped_counts[name] = self._fetch_grouped_counts(count_query)
        return self._grouped_counts[name]

    def count_labels_by_score(
        self, name: str, min_group_size: int, excluded_groups: GroupSelectors = ()
    ) -> Scores | None:
        """Return the histogram of labels by score in the data set `name`, excluding the rows of the groups `without`.

        Return None unless the data set has a score, and a label with a positive class.
        """
        dataset = self.datasets[name]
        label = self.settings.label
        if not (label and dataset.has_column(label) and dataset.has_column(self.settings.score)):
            return None
        if not self.label_encoder.task.has_positive_class:
            return None
        with dataset.translate_errors():
            class_codes = self.label_encoder.get_class_codes(label)
            return build_score_histogram(
                self.count_queries[name], class_codes, min_group_size, self.to_group_keys(excluded_groups)
            )

    def to_group_keys(self, groups: GroupSelectors) -> GroupSelectors:
        """Return `groups` with each group name replaced by its key. None, the unknown group, is unchanged."""

        def to_key(column_name: str, group_name: str | None) -> str | None:
            return None if group_name is None else self.factor_encoders[column_name].get_group_key(group_name)

        return [{name: to_key(name, group_name) for name, group_name in group.items()} for group in groups]

    def describe_datasets(
        self, analyzer_notices: Mapping[str, Sequence[Message]] | None = None
    ) -> tuple[DatasetInfo, ...]:
        """Return the record of each data set, including its `analyzer_notices`. Blocks until the files are hashed."""
        notices_by_dataset = analyzer_notices or {}
        return tuple(self._describe_dataset(name, notices_by_dataset.get(name, ())) for name in self.datasets)

    def _validate_columns(self) -> None:
        """Raise `InputError` unless each sensitive attribute is in every data set, and each other column in one.

        For the roles in `_JUDGED_ROLES`, that one must be a judged data set.
        """
        datasets = list(self.datasets.values())
        for dataset in datasets:
            validate_columns([dataset], self.settings.sensitive, "sensitive")
        judged_datasets = [self.datasets[name] for name in self.settings.judged_dataset_names]
        for setting, name in self.settings.role_columns:
            validate_columns(judged_datasets if setting in _JUDGED_ROLES else datasets, [name], setting)
        validate_columns(datasets, self.settings.columns, "columns")

    def _build_vocabulary(self, column_name: str | None) -> CategoryVocabulary:
        """Return the vocabulary of `column_name` over all data sets. For None, an unset role, it is empty."""
        column_name = column_name or ""
        dataset_counts = [
            count_query.category_counts[column_name]
            for count_query in self.count_queries.values()
            if column_name in count_query.category_counts
        ]
        column_settings = self.settings.get_column_settings(column_name)
        return CategoryVocabulary(column_name, column_settings, dataset_counts, self._engine)

    @cached_property
    def _grouped_counts(self) -> dict[str, GroupedCounts]:
        return {name: self._fetch_grouped_counts(count_query) for name, count_query in self.count_queries.items()}

    def _fetch_grouped_counts(self, count_query: GroupedCountQuery) -> GroupedCounts:
        """Encode the groups and the classes of one data set as integers, and fetch the count of each combination."""
        settings = self.settings
        attribute_encoders = self.attribute_encoders
        label_encoder = self.label_encoder
        group_keys = {
            name: encoder.list_group_keys(count_query)
            for name, encoder in self.factor_encoders.items()
            if name in count_query.category_counts
        }
        period_column = settings.period if settings.period in group_keys else None
        has_ordered_periods = True
        if period_column:
            ordered_keys = self._order_periods(period_column, group_keys[period_column])
            has_ordered_periods = ordered_keys is not None
            if ordered_keys is not None:
                group_keys[period_column] = ordered_keys

        codes_by_column = {name: {key: code for code, key in enumerate(keys)} for name, keys in group_keys.items()}
        for name in count_query.category_counts:
            if name not in group_keys:
                codes_by_column[name] = label_encoder.get_class_codes(name)
        result = count_query.fetch_encoded_counts(codes_by_column)

        column_codes = result.column_codes
        factors = {
            name: CategoricalFactor(self.factor_encoders[name].to_display_names(keys), column_codes[name])
            for name, keys in group_keys.items()
        }
        attribute_codes = np.array([column_codes[name] for name in attribute_encoders], np.int64)
        return GroupedCounts(
            attributes=settings.sensitive,
            levels=tuple(factors[name].levels for name in attribute_encoders),
            classes=label_encoder.class_names,
            task=label_encoder.task,
            favorable_class_index=label_encoder.favorable_index,
            # The explicit shape covers the case of no attributes.
            group_codes=attribute_codes.reshape(len(attribute_encoders), len(result.row_counts)).T,
            label_codes=result.derived_codes.get("label", column_codes.get(settings.label or "")),
            prediction_codes=result.derived_codes.get("prediction", column_codes.get(settings.prediction or "")),
            decision_codes=column_codes.get(settings.decision or ""),
            row_counts=result.row_counts,
            strata_columns=settings.strata if all(name in group_keys for name in settings.strata) else (),
            period_column=period_column,
            has_ordered_periods=has_ordered_periods,
            slicing_factors={name: factor for name, factor in factors.items() if name not in attribute_encoders},
            score_bands=count_query.numeric_aggregates.score_bands,
            band_codes=result.derived_codes.get("band"),
            above_median_codes=result.derived_codes.get("above_median"),
            median_score=count_query.numeric_aggregates.median,
            is_weighted=count_query.sample_weights.is_weighted,
            has_repeated_ids=count_query.sample_weights.has_repeated_ids,
            variable_scalings=count_query.numeric_aggregates.variable_scalings,
            weighted_sums=result.moment_sums,
            filtered_out_counts=_drop_empty_values(
                {name: encoder.count_filtered_out_rows(count_query) for name, encoder in attribute_encoders.items()}
            ),
            population_shares=_drop_empty_values(
                {name: encoder.population_shares for name, encoder in attribute_encoders.items()}
            ),
            exemption_reasons=_drop_empty_values(
                {name: encoder.exemption_reasons for name, encoder in attribute_encoders.items()}
            ),
        )

    def _order_periods(self, period_column: str, keys: list[str]) -> list[str] | None:
        """Return `keys` unchanged if all are declared, else in chronological order, or None if that is unknown."""
        if set(keys) <= set(self.factor_encoders[period_column].declared_keys):
            return keys
        return sort_chronologically(keys)

    def _describe_dataset(self, name: str, analyzer_notices: Sequence[Message]) -> DatasetInfo:
        dataset = self.datasets[name]
        count_query = self.count_queries[name]
        notices = [*dataset.table.notices, *count_query.notices, *analyzer_notices]
        for encoder in self.attribute_encoders.values():
            notices += encoder.build_notices(count_query)
        notices += self.label_encoder.build_notices(count_query)
        with dataset.translate_errors():
            return DatasetInfo(
                dataset=name,
                path=dataset.source.path,
                sha256=dataset.sha256.result() if dataset.sha256 else None,
                predictions_sha256=dataset.predictions_sha256.result() if dataset.predictions_sha256 else None,
                has_model_outputs=dataset.has_model_outputs,
                columns=len(dataset.source_columns),
                rows_read=count_query.read_row_count,
                rows_used=count_query.used_row_count,
                rows_undecided=count_query.undecided_row_count,
                repeated_ids=self.repeated_id_counts[name],
                repeated_subjects=self.repeated_subject_counts[name] if self.settings.subject_id else 0,
                notices=tuple(dict.fromkeys(notices)),
            )


def _drop_empty_values(mapping: Mapping[str, T]) -> dict[str, T]:
    return {key: value for key, value in mapping.items() if value}
