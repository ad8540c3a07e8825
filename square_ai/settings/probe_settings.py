"""The settings of the probes: individual fairness, causal effects and robustness."""

from typing import Annotated

from pydantic import Field, field_validator

from square_ai.messages import Message
from square_ai.settings.field_types import CoercedString, NameList, SettingsSection


class ProbeParameters(SettingsSection):
    probe_rows: int = Field(
        10_000, ge=100, le=1_000_000, description="The maximum number of rows that a probe samples."
    )
    probe_seed: int = Field(0, ge=0, lt=2**31)
    noise_scale: float = Field(0.1, gt=0, description="The noise, in standard deviations of each numeric feature.")
    missing_share: float = Field(0.1, gt=0, le=1, description="The share of the features' cells that are emptied.")
    swapped_share: float = Field(0.1, gt=0, le=1, description="The share of categorical cells that are swapped.")
    change_tolerance: float = Field(
        0.1, ge=0, description="In regression: how far a prediction may move unchanged, in standard deviations."
    )


class ProbeSettings(SettingsSection):
    features: NameList | None = Field(None, description="The columns that the model takes.")
    feature_weights: dict[CoercedString, Annotated[float, Field(ge=0)]] = Field(
        {}, description="How far the score may move for one unit of a number, or for another category."
    )
    feature_survey: CoercedString | None = Field(
        None, description="A table with a row for each respondent, and yes or no for each feature: is its use fair?"
    )
    causal_graph: dict[CoercedString, NameList] = Field({}, description="Each cause, with its direct effects.")
    unobserved: NameList = Field((), description="The nodes of `causal_graph` that are not columns.")
    counterfactual_predictions: dict[CoercedString, Annotated[NameList, Field(min_length=1)]] = Field(
        {}, description="By sensitive attribute, the columns with each row's prediction had it been of another group."
    )

    @field_validator("features")
    @classmethod
    def _reject_duplicate_features(cls, features: tuple[str, ...] | None) -> tuple[str, ...] | None:
        names = features or ()
        for index, name in enumerate(names):
            if name in names[:index]:
                raise ValueError(Message("settings.duplicate_feature", column=name))
        return features

    @field_validator("feature_weights")
    @classmethod
    def _require_positive_weight(cls, weights: dict[str, float]) -> dict[str, float]:
        if weights and not any(weights.values()):
            raise ValueError(Message("settings.all_weights_zero"))
        return weights

    def list_observed_nodes(self) -> list[str]:
        """Return the nodes of `causal_graph` that are not declared `unobserved`."""
        effects = [effect for direct_effects in self.causal_graph.values() for effect in direct_effects]
        return [node for node in dict.fromkeys([*self.causal_graph, *effects]) if node not in self.unobserved]
