"""The classes that the label, the prediction and the decision share, and which of them is positive.

A *class key* is a value's canonical key, except that `true` and `yes` become `1`, and `false` and `no` become `0`.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from square_ai.data.analyzers.grouped_count_query import GroupedCountQuery
from square_ai.data.backends.sql_macros import FALSE_TOKENS, TRUE_TOKENS
from square_ai.data.preprocessing.category_encoding import CategoryVocabulary, to_group_tuples
from square_ai.errors import InputError, format_suggestion
from square_ai.messages import Message
from square_ai.records import BinaryClasses
from square_ai.settings import Settings
from square_ai.tasks import get_declared_task, resolve_task

_TRUE_CLASS_KEY = "1"
_FALSE_CLASS_KEY = "0"
_BOOLEAN_CLASS_KEYS = {_TRUE_CLASS_KEY, _FALSE_CLASS_KEY}
_BOOLEAN_NEGATIONS = dict(zip(TRUE_TOKENS + FALSE_TOKENS, FALSE_TOKENS + TRUE_TOKENS, strict=True))


class _ColumnClasses(NamedTuple):
    """The classes of one column in one data set."""

    table_name: Message
    column_name: str
    class_keys: list[str]


class LabelEncoder:
    """Determines the classes and the task. Raises `InputError` if the columns and the settings are inconsistent.

    The vocabulary of a role that the settings omit is empty. `count_queries` has the query of each data set.

    Attributes:
        task: The task, resolved from the settings and the classes.
        class_names: The display name of each class. With a positive class, they are (negative, positive).
        favorable_index: The index in `class_names` of the setting `favorable`, if it is set.
        binary_classes: None unless there are two classes and the positive one is known.
    """

    def __init__(
        self,
        settings: Settings,
        count_queries: Sequence[GroupedCountQuery],
        *,
        label: CategoryVocabulary,
        prediction: CategoryVocabulary,
        decision: CategoryVocabulary,
    ) -> None:
        self._settings = settings
        self._declared_task = get_declared_task(settings)
        self._label = label
        self._prediction = prediction
        self._decision = decision
        self._check_columns_are_categorical()

        self._display_names = _choose_class_names([label, prediction])
        self._class_keys = _to_class_keys(
            [*label.sort_keys(label.used_row_counts), *prediction.sort_keys(prediction.used_row_counts)]
        )
        self._check_common_classes(count_queries)

        positive_key = self._find_positive_class()
        has_positive_class = positive_key is not None and len(self._class_keys) <= 2
        self.task = resolve_task(settings, has_positive_class=has_positive_class, class_count=len(self._class_keys))
        if positive_key is not None and has_positive_class:
            self._set_binary_classes(positive_key)
        self.class_names = tuple(self._display_names[class_key] for class_key in self._class_keys)
        self.favorable_index = self._find_favorable_index()
        self._check_decision_classes()
        self.binary_classes = self._describe_binary_classes() if has_positive_class else None

    def get_class_codes(self, name: str) -> dict[str, int]:
        """Return the index in `class_names` for each key of the label, prediction or decision column `name`."""
        vocabularies = (self._label, self._prediction, self._decision)
        vocabulary = next(vocabulary for vocabulary in vocabularies if vocabulary.column_name == name)
        return {key: self._class_keys.index(_to_class_key(key)) for key in vocabulary.used_row_counts}

    def build_notices(self, count_query: GroupedCountQuery) -> list[Message]:
        """Return notices on the similar label values in one data set."""
        label_counts = count_query.category_counts.get(self._label.column_name)
        return [] if label_counts is None else self._label.build_notices(label_counts)

    # Validation

    def _check_columns_are_categorical(self) -> None:
        if self._declared_task.allows_numbered_classes:
            for vocabulary in (self._label, self._prediction, self._decision):
                if all(key.removeprefix("-").isdigit() for key in vocabulary.used_row_counts):
                    vocabulary.is_continuous = False  # The integers are class IDs.
        self._label.check_categorical("label")
        self._decision.check_categorical("decision")
        if self._has_scores_as_predictions():
            raise InputError(Message("preprocessing_errors.prediction_is_score", column=self._prediction.column_name))
        self._prediction.check_categorical("prediction")

    def _has_scores_as_predictions(self) -> bool:
        """Return whether the predictions are numbers with far more values than the label, or with other fractions."""
        predicted_keys = self._prediction.used_row_counts
        label_keys = self._label.used_row_counts
        if not self._prediction.is_continuous or len(predicted_keys) <= 2:
            return False
        has_unknown_fraction = any("." in key and key not in label_keys for key in predicted_keys)
        has_excess_values = len(predicted_keys) > 2 * max(2, len(label_keys))
        return has_unknown_fraction or (has_excess_values and not self._declared_task.allows_numbered_classes)

    def _check_common_classes(self, count_queries: Sequence[GroupedCountQuery]) -> None:
        """Raise `InputError` if two label or prediction columns are disjoint, which suggests different encodings."""
        columns = self._list_column_classes(count_queries)
        all_class_keys = set(self._class_keys)
        # Disjoint columns are plausible if the classes are booleans, or if another column has all of them.
        if all_class_keys <= _BOOLEAN_CLASS_KEYS or any(set(column.class_keys) == all_class_keys for column in columns):
            return
        for first, second in combinations(columns, 2):
            if set(first.class_keys).isdisjoint(second.class_keys):
                raise InputError(
                    Message(
                        "preprocessing_errors.disjoint_classes",
                        first_table=first.table_name,
                        first_column=first.column_name,
                        first_classes=self._to_message_argument(first.class_keys),
                        second_table=second.table_name,
                        second_column=second.column_name,
                        second_classes=self._to_message_argument(second.class_keys),
                    )
                )

    def _list_column_classes(self, count_queries: Sequence[GroupedCountQuery]) -> list[_ColumnClasses]:
        """Return the declared and the observed classes of each label and prediction column that has any values."""
        columns = []
        for count_query in count_queries:
            for vocabulary in (self._label, self._prediction):
                counts = count_query.category_counts.get(vocabulary.column_name)
                if counts is not None and counts.used_row_counts:
                    class_keys = _to_class_keys([*vocabulary.declared_keys, *sorted(counts.used_row_counts)])
                    columns.append(_ColumnClasses(count_query.dataset.display_name, vocabulary.column_name, class_keys))
        return columns

    def _check_decision_classes(self) -> None:
        """Raise `InputError` if the decision column has a value that is not a class."""
        decision = self._decision
        unknown_keys = [key for key in decision.used_row_counts if _to_class_key(key) not in self._class_keys]
        if unknown_keys:
            raise InputError(
                Message(
                    "preprocessing_errors.unknown_decision_values",
                    column=decision.column_name,
                    values=to_group_tuples(sorted(decision.display_names[key] for key in unknown_keys)),
                    classes=self._to_message_argument(self._class_keys),
                )
            )

    # The positive and the favorable class

    def _find_positive_class(self) -> str | None:
        """Return the key of the positive class. Return None for a multiclass model, or if no model requires one."""
        settings = self._settings
        has_classifier = bool(settings.prediction or settings.score) and self._declared_task.has_classes
        if has_classifier and self._is_multiclass():
            return None
        if not (has_classifier or self._class_keys):
            return None
        are_classes_boolean = set(self._class_keys) <= _BOOLEAN_CLASS_KEYS
        if settings.positive is None:
            if are_classes_boolean:
                return _TRUE_CLASS_KEY
            if has_classifier:
                classes = self._to_message_argument(self._class_keys)
                raise InputError(Message("preprocessing_errors.positive_class_required", classes=classes))
            return None
        if not self._class_keys:  # There is only a score, so the setting defines the class.
            positive_key = self._resolve_class_key(settings.positive)
            self._display_names[positive_key] = settings.positive
            return positive_key
        valid_keys = _BOOLEAN_CLASS_KEYS if are_classes_boolean else self._class_keys
        return self._resolve_class_setting("positive", settings.positive, valid_keys)

    def _is_multiclass(self) -> bool:
        """Return whether the model has more than two classes.

        Raise `InputError` if there is a third class although two are expected, because it may be an invalid value.
        """
        class_count = len(self._class_keys)
        predicted_class_count = len(_to_class_keys(self._prediction.used_row_counts))
        self._declared_task.validate_settings(self._settings)
        if class_count > 2 and self._declared_task.should_reject_third_class(self._settings, predicted_class_count):
            classes = self._to_message_argument(self._class_keys)
            raise InputError(Message("preprocessing_errors.too_many_classes", class_count=class_count, classes=classes))
        return max(self._declared_task.min_class_count, class_count) > 2

    def _set_binary_classes(self, positive_key: str) -> None:
        """Order the classes as (negative, positive), and derive the key and the name of one that does not occur."""
        other_keys = [class_key for class_key in self._class_keys if class_key != positive_key]
        negative_key = other_keys[0] if other_keys else _BOOLEAN_NEGATIONS.get(positive_key, f"not {positive_key}")
        self._display_names.setdefault(positive_key, self._negate_class_name(negative_key))
        self._display_names.setdefault(negative_key, self._negate_class_name(positive_key))
        self._class_keys = [negative_key, positive_key]

    def _negate_class_name(self, class_key: str) -> str:
        """Return a display name for the complement of `class_key`, such as `No` for `Yes` and `not hire` for `hire`."""
        name = self._display_names.get(class_key, class_key)
        negated_name = _BOOLEAN_NEGATIONS.get(name.lower(), f"not {name}")
        return negated_name.title() if name.istitle() and class_key in _BOOLEAN_NEGATIONS else negated_name

    def _find_favorable_index(self) -> int | None:
        if self._settings.favorable is None or not self._class_keys:
            return None
        favorable_key = self._resolve_class_setting("favorable", self._settings.favorable, self._class_keys)
        return self._class_keys.index(favorable_key)

    def _describe_binary_classes(self) -> BinaryClasses:
        negative_name, positive_name = self.class_names
        favorable_name = None if self.favorable_index is None else self.class_names[self.favorable_index]
        return BinaryClasses(negative=negative_name, positive=positive_name, favorable=favorable_name)

    def _resolve_class_key(self, value: str) -> str:
        """Return the class key of `value` from the settings."""
        (key,) = self._label.resolve_keys([value])
        return _to_class_key(key)

    def _resolve_class_setting(self, setting: str, value: str, valid_keys: Iterable[str]) -> str:
        """Return the class key of `value`, the value of `setting`. Raise `InputError` unless it is in `valid_keys`."""
        class_key = self._resolve_class_key(value)
        if class_key not in valid_keys:
            raise InputError(
                Message(
                    "preprocessing_errors.unknown_class",
                    setting=setting,
                    value=value,
                    classes=self._to_message_argument(self._class_keys),
                    suggestion=format_suggestion(value, self._display_names.values()),
                )
            )
        return class_key

    def _to_message_argument(self, class_keys: Iterable[str]) -> list[tuple[str]]:
        """Return the display names of `class_keys` for the message format `list(group)`."""
        return to_group_tuples(self._display_names[class_key] for class_key in class_keys)


def _choose_class_names(vocabularies: Sequence[CategoryVocabulary]) -> dict[str, str]:
    """Return each class's display name: that of its most frequent key in the first of `vocabularies` that has it."""
    display_names: dict[str, str] = {}
    for vocabulary in vocabularies:
        keys = vocabulary.sort_keys(vocabulary.used_row_counts)
        for key in sorted(keys, key=vocabulary.used_row_counts.__getitem__, reverse=True):
            display_names.setdefault(_to_class_key(key), vocabulary.display_names[key])
    return display_names


def _to_class_key(key: str) -> str:
    if key in TRUE_TOKENS:
        return _TRUE_CLASS_KEY
    if key in FALSE_TOKENS:
        return _FALSE_CLASS_KEY
    return key


def _to_class_keys(keys: Iterable[str]) -> list[str]:
    """Return the distinct class keys of `keys`, in order of first occurrence."""
    return list(dict.fromkeys(map(_to_class_key, keys)))
