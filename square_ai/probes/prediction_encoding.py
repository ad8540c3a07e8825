"""Mapping a model's outputs, or a column of counterfactual predictions, to the audit's class indices."""

from collections.abc import Sequence

from square_ai.data import AnalysisContext
from square_ai.data.backends.protocol import Engine
from square_ai.data.preprocessing.column_expressions import build_literal_key
from square_ai.summaries import NEGATIVE, POSITIVE


class PredictionEncoder:
    """Encodes values with the normalization and the `recode` of the label and prediction columns."""

    def __init__(self, context: AnalysisContext) -> None:
        settings = context.collection.settings
        grouped_counts = context.summary_builder.grouped_counts
        self._engine = context.dataset.engine
        self.class_count = len(grouped_counts.classes)
        self._next_code = self.class_count
        self._code_by_key = {
            key: code for code, key in enumerate(normalize_class_values(self._engine, grouped_counts.classes))
        }

        label_recode = settings.get_column_settings(settings.label or "").recode
        prediction_recode = settings.get_column_settings(settings.prediction or "").recode
        recode = label_recode | prediction_recode
        source_keys = normalize_class_values(self._engine, list(recode))
        target_keys = normalize_class_values(self._engine, list(recode.values()))
        self._code_by_key |= {
            source_key: self._code_by_key[target_key]
            for source_key, target_key in zip(source_keys, target_keys, strict=True)
            if target_key in self._code_by_key
        }
        # A model may return 0 and 1 even though the binary classes have other names.
        if grouped_counts.task.has_positive_class and self._code_by_key.keys().isdisjoint(("0", "1")):
            self._code_by_key |= {"0": NEGATIVE, "1": POSITIVE}

    def encode_values(self, values: Sequence[str]) -> list[int]:
        """Return the class index of each of `values`. Any other value gets a stable code of `class_count` or more."""
        keys = normalize_class_values(self._engine, values)
        for key in keys:
            if key not in self._code_by_key:
                self._code_by_key[key] = self._next_code
                self._next_code += 1
        return [self._code_by_key[key] for key in keys]


def normalize_class_values(engine: Engine, values: Sequence[str]) -> tuple[str, ...]:
    """Return the comparison keys that `engine` computes for `values`, with Booleans as "0" and "1"."""
    if not values:
        return ()
    select_list = ", ".join(f"boolean_to_digit({build_literal_key(value)})" for value in values)
    return engine.fetch_rows(f"SELECT {select_list}")[0]
