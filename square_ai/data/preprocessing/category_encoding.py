"""The vocabulary of a categorical column, shared by all data sets so that each value has one name in the audit.

A *key* is the result of the SQL macro `canonical_key`. A *variant* is a cell text that has this key, and the key's
*display name* is the variant that the results show.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum, auto

from square_ai.data.analyzers.grouped_count_query import CategoryCounts
from square_ai.data.backends.protocol import Engine
from square_ai.data.backends.sql_macros import FALSE_TOKENS, TRUE_TOKENS
from square_ai.data.preprocessing.column_expressions import build_literal_key
from square_ai.data.preprocessing.numeric_bands import format_band_names
from square_ai.data.readers.input_limits import MAX_GROUPS, MAX_NUMERIC_GROUPS
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings import ColumnSettings

MAX_CATEGORY_LENGTH = 200
"""A longer value is free text."""
_MIN_IDENTIFIER_COUNT = 8
"""A column in which every value is unique is an identifier if it has at least this many."""
_PERSONAL_IDENTIFIER_PATTERN = re.compile(r"\S@\S+\.\S|\d{7}|\d{3}-\d{2,3}-\d{4}")
_NUMERIC_KEY_PATTERN = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?")
_SEPARATOR_BETWEEN_LETTERS_PATTERN = re.compile(r"(?<=[^\W\d])[-_ ](?=[^\W\d])")


class NonCategoricalReason(StrEnum):
    """Why the values of a column cannot be used as groups or classes."""

    TOO_MANY_VALUES = auto()
    CONTINUOUS = auto()
    IDENTIFIER = auto()


class CategoryVocabulary:
    """The values of the column `column_name`, from its settings and from the `dataset_counts` of each data set.

    Attributes:
        used_row_counts: The rows that pass `where` by key, summed over the data sets.
        is_continuous: True if the column has numbers or dates and no `bands`.
        declared_keys: The keys of the bands, or of `values` and `population`, in the order of the settings.
        display_names: The display name of each key that occurs or is declared.
    """

    def __init__(
        self,
        column_name: str,
        column_settings: ColumnSettings,
        dataset_counts: Sequence[CategoryCounts],
        engine: Engine,
    ) -> None:
        self.column_name = column_name
        self.column_settings = column_settings
        self._engine = engine
        self.used_row_counts: Counter[str] = sum((counts.used_row_counts for counts in dataset_counts), Counter())
        self.is_continuous = not column_settings.bands and any(counts.is_continuous for counts in dataset_counts)
        self.display_names = self._choose_display_names(dataset_counts)

        if column_settings.bands:
            declared_values = format_band_names(column_settings.bands)
        else:
            declared_values = [*(column_settings.values or ()), *(column_settings.population or ())]
        keys = self.resolve_keys(declared_values)
        self.declared_keys = [key for key in dict.fromkeys(keys) if key]
        for key, value in zip(keys, declared_values, strict=True):
            self.display_names.setdefault(key, value.strip())

    def resolve_keys(self, values: Collection[str]) -> list[str]:
        """Return the key of each of `values` from the settings. `yes`, `true` and `1` match whichever the data has."""
        if not values:
            return []
        if self.column_settings.bands:
            values = [re.sub(r"^\s*>=\s*", "≥", value) for value in values]
        (keys,) = self._engine.fetch_rows(f"SELECT {', '.join(map(build_literal_key, values))}")
        return [key if key in self.used_row_counts else self._resolve_boolean_synonym(key) for key in keys]

    def sort_keys(self, keys: Iterable[str]) -> list[str]:
        """Return all `declared_keys`, followed by the other `keys`: numbers in ascending order, and then text."""
        undeclared_keys = set(keys) - set(self.declared_keys)
        return [*self.declared_keys, *sorted(undeclared_keys, key=_to_sort_key)]

    def find_non_categorical_reason(self, row_counts: Mapping[str, int]) -> NonCategoricalReason | None:
        """Return why the keys of `row_counts` are not categories, or None if they are."""
        undeclared_counts = {key: count for key, count in row_counts.items() if key not in self.declared_keys}
        distinct_count = len(undeclared_counts)
        if distinct_count + len(self.declared_keys) > MAX_GROUPS:
            return NonCategoricalReason.TOO_MANY_VALUES
        if self.is_continuous and distinct_count > MAX_NUMERIC_GROUPS:
            return NonCategoricalReason.CONTINUOUS
        is_mostly_unique = distinct_count > MAX_NUMERIC_GROUPS and 2 * distinct_count > sum(undeclared_counts.values())
        is_unique = distinct_count >= _MIN_IDENTIFIER_COUNT and distinct_count == sum(row_counts.values())
        has_free_text = any(len(key) > MAX_CATEGORY_LENGTH for key in undeclared_counts)
        has_personal_data = not self.is_continuous and any(map(is_personal_identifier, undeclared_counts))
        if is_mostly_unique or is_unique or has_free_text or has_personal_data:
            return NonCategoricalReason.IDENTIFIER
        return None

    def check_categorical(self, setting: str) -> None:
        """Raise `InputError` unless the values are categories. `setting` is the settings key that names the column."""
        reason = self.find_non_categorical_reason(self.used_row_counts)
        if reason is None:
            return
        is_numeric_label = setting == "label" and self.is_continuous
        advice = Message(
            "preprocessing_errors.numeric_label_advice" if is_numeric_label else "preprocessing_errors.category_advice"
        )
        raise InputError(
            Message(
                f"preprocessing_errors.non_categorical_{reason}",
                setting=setting,
                column=self.column_name,
                limit=MAX_NUMERIC_GROUPS if reason is NonCategoricalReason.CONTINUOUS else MAX_GROUPS,
                advice=advice,
            )
        )

    def build_notices(self, counts: CategoryCounts) -> list[Message]:
        """Return a notice for each set of values that differ only in punctuation, if one of them is in `counts`."""
        keys_by_stem = defaultdict(list)
        for key in self.sort_keys(self.used_row_counts):
            stem = _SEPARATOR_BETWEEN_LETTERS_PATTERN.sub("", key.rstrip(".,;"))
            keys_by_stem[stem].append(key)
        notices = []
        for keys in keys_by_stem.values():
            if len(keys) > 1 and any(key in counts.used_row_counts for key in keys):
                values = to_group_tuples(self.display_names[key] for key in keys)
                notices.append(Message("preprocessing.similar_values", column=self.column_name, values=values))
        return notices

    def _choose_display_names(self, dataset_counts: Sequence[CategoryCounts]) -> dict[str, str]:
        """Return the most frequent variant of each key. Ties are resolved by code-point order.

        Rows that `where` excludes are counted only for a key that occurs in no used row of any data set.
        """
        variant_counts: Counter[tuple[str, str]] = Counter()
        for counts in dataset_counts:
            for (key, variant), row_count in counts.variant_counts.items():
                if key in counts.used_row_counts or key not in self.used_row_counts:
                    variant_counts[key, variant] += row_count
        display_names: dict[str, str] = {}
        for key, variant in sorted(variant_counts, key=lambda pair: (-variant_counts[pair], pair)):
            display_names.setdefault(key, variant)
        return display_names

    def _resolve_boolean_synonym(self, key: str) -> str:
        """Return the synonym of `key` that occurs in the column if all its values are booleans, and otherwise `key`."""
        if not self.used_row_counts.keys() <= {*TRUE_TOKENS, *FALSE_TOKENS}:
            return key
        for synonyms in (TRUE_TOKENS, FALSE_TOKENS):
            if key in synonyms:
                return next((synonym for synonym in synonyms if synonym in self.used_row_counts), key)
        return key


def is_personal_identifier(key: str) -> bool:
    """Return whether `key` appears to contain an e-mail address, or a phone, account or social security number."""
    # A range of amounts, such as `1000000-1999999`, also has long numbers, but they are round.
    return any(not match[0].endswith(("000", "999")) for match in _PERSONAL_IDENTIFIER_PATTERN.finditer(key))


def to_group_tuples(display_names: Iterable[str]) -> list[tuple[str]]:
    """Return each of `display_names` as a group of one attribute, as the message format `group` expects."""
    return [(display_name,) for display_name in display_names]


def _to_sort_key(key: str) -> tuple[float, str]:
    return (float(key) if _NUMERIC_KEY_PATTERN.fullmatch(key) else math.inf, key)
