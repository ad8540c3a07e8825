"""Generate the JSON Schemas in `schemas/` from the pydantic models. Usage: python scripts/write_schemas.py"""

import json
from collections.abc import Callable
from pathlib import Path

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from square_ai.output.manifest import Manifest
from square_ai.records import Evaluation, Risk
from square_ai.risk.workbook.snapshot_sheet import SNAPSHOT_FORMAT_VERSION
from square_ai.settings import Settings

SCHEMA_DIRECTORY = Path(__file__).parents[1] / "schemas"
_STRING_SCHEMA = {"type": "string"}
_NULL_SCHEMA = {"type": "null"}
_ANY_SCHEMA: JsonSchemaValue = {}
_SHORTHANDS_BY_VALIDATOR: dict[str, Callable[[JsonSchemaValue], list[JsonSchemaValue]]] = {
    "_expand_grade_name": lambda canonical: [_STRING_SCHEMA],
    "_split_names": lambda canonical: [canonical["items"]],
    "_coerce_to_string": lambda canonical: [{"type": ["number", "boolean"]}],
    "_expand_to_identity_mapping": lambda canonical: [_STRING_SCHEMA, {"type": "array", "items": _STRING_SCHEMA}],
    "_expand_bare_condition": lambda canonical: [_STRING_SCHEMA],
    "_drop_null_entries": lambda canonical: [],
    "coerce_to_list": lambda canonical: [canonical["items"]],
}
"""By the name of a "before" validator: a function from the canonical schema to those of the shorthands it expands."""


class _SettingsSchemaGenerator(GenerateJsonSchema):
    """Generates a schema that accepts the shorthands of `audit.yaml` as well as the models' canonical forms."""

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        """Add the validator's shorthands as alternatives. A validator that is not listed accepts any value."""
        canonical = super().function_before_schema(schema)
        build_shorthands = _SHORTHANDS_BY_VALIDATOR.get(schema["function"]["function"].__name__)
        shorthands = build_shorthands(canonical) if build_shorthands else [_ANY_SCHEMA]
        return {"anyOf": [canonical, *shorthands]} if shorthands else canonical

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        """Move `additionalProperties` into the canonical alternative, so that it does not constrain the shorthands."""
        json_schema = super().model_schema(schema)
        if "anyOf" in json_schema:
            canonical, *_ = json_schema["anyOf"]
            canonical["additionalProperties"] = json_schema.pop("additionalProperties")
        return json_schema

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """Accept null for a field with a default, because a blank YAML value is treated as an absent key."""
        json_schema = super().default_schema(schema)
        annotations = {"default": json_schema.pop("default")} if "default" in json_schema else {}
        return self.get_union_of_schemas([json_schema, _NULL_SCHEMA]) | annotations


def _build_settings_schema() -> JsonSchemaValue:
    """Return the schema of `audit.yaml`, in which a data source is a path or a mapping with `path`."""
    schema = Settings.model_json_schema(schema_generator=_SettingsSchemaGenerator)
    definitions = schema["$defs"]
    for model_name in ("DatasetSettings", "SourceSettings"):
        definitions[model_name] = {"anyOf": [definitions[model_name] | {"required": ["path"]}, _STRING_SCHEMA]}
    schema["properties"]["data"] = {
        "description": "A path, a mapping with `path`, or named data sets.",
        "anyOf": [{"$ref": "#/$defs/DatasetSettings"}, schema["properties"]["data"]],
    }
    return schema


def _serialize_schema(schema: JsonSchemaValue, title: str, format_version: int | None = None) -> str:
    """Return `schema` as JSON text. `format_version` defaults to the default of the schema's `format` property."""
    if format_version is None:
        format_version = schema["properties"]["format"]["default"]
    header = {"$schema": GenerateJsonSchema.schema_dialect, "title": f"{title}, format {format_version}"}
    # The first `header` puts its keys first, and the second overrides the model's title.
    return json.dumps(header | schema | header, indent=1, ensure_ascii=False) + "\n"


def render_schemas() -> dict[str, str]:
    """Return the JSON text of each schema by file name."""
    evaluation_schema = Evaluation.model_json_schema(mode="serialization")
    manifest_schema = Manifest.model_json_schema(mode="serialization")
    risk_schema = Risk.model_json_schema(mode="serialization")
    return {
        "audit.schema.json": _serialize_schema(_build_settings_schema(), "audit.yaml"),
        "evaluation.schema.json": _serialize_schema(evaluation_schema, "evaluation.json"),
        "manifest.schema.json": _serialize_schema(manifest_schema, "manifest.json"),
        "register.schema.json": _serialize_schema(
            risk_schema, "A row of the hidden sheet of risks.xlsx", SNAPSHOT_FORMAT_VERSION
        ),
    }


if __name__ == "__main__":
    for file_name, text in render_schemas().items():
        (SCHEMA_DIRECTORY / file_name).write_text(text, encoding="utf-8")
