"""The groups of a sensitive attribute, a `strata` column or the `period` column."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeVar

from square_ai.data.analyzers.grouped_count_query import GroupedCountQuery
from square_ai.data.preprocessing.category_encoding import CategoryVocabulary, to_group_tuples
from square_ai.errors import InputError, format_suggestion
from square_ai.messages import Message

OTHER_VALUES_GROUP = "(other values)"
"""The group that pools the values which occur only in rows that `where` excludes, and could identify a person."""

T = TypeVar("T")


class GroupEncoder:
    """Maps between the keys and the group names of the column that `vocabulary` describes.

    `setting` is the settings key that names the column. Raises `InputError` if the column is not categorical, or if its
    `population` or `exempt` names an unknown group.

    Attributes:
        population_shares: The setting `population`, by group name.
        exemption_reasons: The setting `exempt`, by group name.
    """

    def __init__(self, vocabulary: CategoryVocabulary, setting: str) -> None:
        vocabulary.check_categorical(setting)
        self.column_name = vocabulary.column_name
        self._vocabulary = vocabulary
        self._known_keys = vocabulary.sort_keys(vocabulary.used_row_counts)
        """The keys that are declared, or occur in a used row of any data set."""
        self.population_shares = self._index_by_group_name(vocabulary.column_settings.population or {}, "population")
        self.exemption_reasons = self._index_by_group_name(vocabulary.column_settings.exempt, "exempt")

    @property
    def declared_keys(self) -> list[str]:
        return self._vocabulary.declared_keys

    def list_group_keys(self, count_query: GroupedCountQuery) -> list[str]:
        """Return the keys that are declared or occur in the used rows of one data set, in display order."""
        return self._vocabulary.sort_keys(count_query.category_counts[self.column_name].used_row_counts)

    def list_group_names(self, count_query: GroupedCountQuery) -> tuple[str, ...]:
        """Return the display names of the keys from `list_group_keys`."""
        return self.to_display_names(self.list_group_keys(count_query))

    def to_display_names(self, keys: Iterable[str]) -> tuple[str, ...]:
        return tuple(self._vocabulary.display_names[key] for key in keys)

    def get_group_key(self, group_name: str) -> str:
        """Return the key whose display name is `group_name`."""
        return next(key for key in self._known_keys if self._vocabulary.display_names[key] == group_name)

    def count_filtered_out_rows(self, count_query: GroupedCountQuery) -> dict[str | None, int]:
        """Return the nonzero counts of the rows that `where` excludes, by group name. None is the unknown group.

        A value that occurs only in excluded rows is named only if the column remains categorical with such values and
        it has at least `min_group` rows. The others are pooled in `OTHER_VALUES_GROUP`.
        """
        vocabulary = self._vocabulary
        filtered_out_counts = count_query.category_counts[self.column_name].filtered_out_row_counts
        unknown_count = filtered_out_counts[None]
        counts_by_key = Counter({key: count for key, count in filtered_out_counts.items() if key is not None})
        is_categorical = vocabulary.find_non_categorical_reason(counts_by_key + vocabulary.used_row_counts) is None
        min_group_size = count_query.dataset.settings.min_group

        counts_by_group: dict[str | None, int] = {}
        for key in vocabulary.sort_keys(counts_by_key):
            row_count = counts_by_key[key]
            is_publishable = key in self._known_keys or (is_categorical and row_count >= min_group_size)
            if row_count and is_publishable:
                counts_by_group[vocabulary.display_names[key]] = row_count
        total_count = count_query.read_row_count - count_query.used_row_count
        if pooled_count := total_count - unknown_count - sum(counts_by_group.values()):
            counts_by_group[OTHER_VALUES_GROUP] = counts_by_group.get(OTHER_VALUES_GROUP, 0) + pooled_count
        if unknown_count:
            counts_by_group[None] = unknown_count
        return counts_by_group

    def build_notices(self, count_query: GroupedCountQuery) -> list[Message]:
        """Return notices on one data set's similar values, undeclared groups and groups without a population share."""
        counts = count_query.category_counts[self.column_name]
        column_settings = self._vocabulary.column_settings
        used_keys = [key for key in self.list_group_keys(count_query) if key in counts.used_row_counts]
        notices = self._vocabulary.build_notices(counts)

        undeclared_keys = [key for key in used_keys if key not in self.declared_keys]
        if undeclared_keys and column_settings.values and not column_settings.bands:
            notices.append(
                Message(
                    "preprocessing.undeclared_groups",
                    column=self.column_name,
                    group_count=len(undeclared_keys),
                    row_count=sum(counts.used_row_counts[key] for key in undeclared_keys),
                )
            )

        names_without_share = [name for name in self.to_display_names(used_keys) if name not in self.population_shares]
        if names_without_share and self.population_shares:
            groups = to_group_tuples(names_without_share)
            notices.append(Message("preprocessing.missing_population_shares", column=self.column_name, groups=groups))
        return notices

    def _index_by_group_name(self, entries: Mapping[str, T], setting: str) -> dict[str, T]:
        """Return `entries`, the value of the column setting `setting`, with each key replaced by its group's name."""
        entries_by_group: dict[str, T] = {}
        for value, key in zip(entries, self._vocabulary.resolve_keys(entries), strict=True):
            if key not in self._known_keys:
                raise self._make_unknown_group_error(value, setting)
            group_name = self._vocabulary.display_names[key]
            if group_name in entries_by_group:
                raise InputError(
                    Message(
                        "preprocessing_errors.duplicate_group", setting=setting, value=value, column=self.column_name
                    )
                )
            entries_by_group[group_name] = entries[value]
        return entries_by_group

    def _make_unknown_group_error(self, value: str, setting: str) -> InputError:
        group_names = self.to_display_names(self._known_keys)
        suggestion = format_suggestion(value, group_names)
        if not suggestion:
            suggestion = Message("preprocessing_errors.known_groups_hint", groups=to_group_tuples(group_names))
        return InputError(
            Message(
                "preprocessing_errors.unknown_group",
                setting=setting,
                value=value,
                column=self.column_name,
                suggestion=suggestion,
            )
        )
