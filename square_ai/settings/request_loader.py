"""Loading an audit request from an `audit.yaml`, keywords and flags."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from os.path import relpath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings.audit_settings import Settings
from square_ai.settings.dataset_normalization import DEFAULT_DATASET_NAME, is_spark_dataframe, normalize_datasets
from square_ai.settings.dataset_settings import DatasetSettings
from square_ai.settings.validation_errors import KeyPath, ValidationIssue, validate_model

if TYPE_CHECKING:
    from square_ai.settings.yaml_loader import YamlDocument

MODEL_OUTPUT_COLUMN = "model(features)"
"""As `prediction` or `score`, it stands for the outputs that the audit computes by calling the model."""

_DATASET_KEYS = DatasetSettings.model_fields.keys() - {"path"}
"""As an override, such a key applies to every data set."""
_MERGED_KEYS = ("system", "columns", "criteria", "not_applicable", "parameters", "wording", "rules", "references")
"""An override of these replaces single entries. Any other, such as `judge_by`, is one statement and replaced whole."""
_CROSS_CHECKED_KEYS = ("criteria", "judge_by", "only", "frameworks", "maps", "not_applicable", "attestations", "task")
"""The keys that a `RequestValidator` checks against the measure registry and the standards maps."""


@dataclass(frozen=True)
class AuditRequest:
    """The settings of an audit, together with the inputs that they cannot store."""

    settings: Settings
    base_directory: Path = Path()
    """The directory that relative paths in `settings` resolve against."""
    frames: Mapping[str, Any] = field(default_factory=dict)
    """In-memory tables, by the name of the data set."""
    prediction_frames: Mapping[str, Any] = field(default_factory=dict)
    """In-memory `predictions` tables, by the name of the data set."""
    settings_path: Path | None = None
    """The `audit.yaml`, if there is one."""


RequestValidator = Callable[[AuditRequest], Iterable[tuple[KeyPath, Message]]]


def load_request(
    source: Any,
    overrides: Mapping[str, Any],
    find_issues: RequestValidator = lambda request: (),
    *,
    base_directory: Path = Path(),
    has_model: bool = False,
) -> AuditRequest:
    """Load a request from `source`, which is an `audit.yaml` or else the data, and from `overrides`.

    `overrides` win over the file, except those that are None. `find_issues` reports the errors that only later stages
    can detect, so that one `InputError` lists them all. Relative paths in `source` and `overrides` resolve against
    `base_directory`, by default the working directory. If `has_model` and no column of outputs is named,
    `MODEL_OUTPUT_COLUMN` becomes the `prediction` or, with a `cutoff`, the `score`.
    """
    overrides = {key: value for key, value in overrides.items() if value is not None}
    document = _read_settings_file(source, base_directory)
    if document is None and source is not None:
        if "data" in overrides:
            raise InputError(Message("settings.data_passed_twice"))
        overrides["data"] = source
    dataset_overrides = {key: value for key, value in overrides.items() if key in _DATASET_KEYS}
    top_level_overrides = {key: value for key, value in overrides.items() if key not in _DATASET_KEYS}
    content = _merge_overrides(document.content if document else {}, top_level_overrides)
    datasets = normalize_datasets(content.get("data"), dataset_overrides)
    content["data"] = datasets.entries
    if has_model and content.get("prediction") is None and content.get("score") is None:
        content["prediction" if content.get("cutoff") is None else "score"] = MODEL_OUTPUT_COLUMN

    def build_request(settings: Settings) -> AuditRequest:
        if document is None:
            return AuditRequest(settings, base_directory, datasets.frames, datasets.prediction_frames)
        settings, data_directory = _rebase_paths(settings, document.path.parent, base_directory, overrides)
        return AuditRequest(settings, data_directory, datasets.frames, datasets.prediction_frames, document.path)

    locate_issue = partial(_locate_issue, document, overrides)
    issues = list(document.issues) if document else []
    issues += [locate_issue(key_path, cause) for key_path, cause in datasets.issues]
    if any(map(is_spark_dataframe, [*datasets.frames.values(), *datasets.prediction_frames.values()])):
        content.setdefault("engine", "spark")
        if content["engine"] == "duckdb":
            issues.append(locate_issue(("engine",), Message("settings.spark_frame_on_duckdb")))
    partial_request = build_request(_extract_cross_checked_settings(content))
    issues += [locate_issue(key_path, cause) for key_path, cause in find_issues(partial_request)]
    return build_request(validate_model(Settings, content, locate_issue, issues))


def _read_settings_file(source: Any, base_directory: Path) -> "YamlDocument | None":
    """Return the parsed file if `source` is the path of a YAML file, and otherwise None."""
    if not isinstance(source, str | PathLike) or Path(source).suffix.lower() not in (".yaml", ".yml"):
        return None
    from square_ai.settings.yaml_loader import read_yaml_document  # Imported late: it loads the YAML parser.

    return read_yaml_document(base_directory / Path(source).expanduser())


def _merge_overrides(file_content: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    content = {**file_content, **overrides}
    for key in _MERGED_KEYS:
        if isinstance(file_content.get(key), Mapping) and isinstance(overrides.get(key), Mapping):
            content[key] = {**file_content[key], **overrides[key]}
    return content


def _locate_issue(
    document: "YamlDocument | None", overrides: Mapping[str, Any], key_path: KeyPath, cause: Message
) -> ValidationIssue:
    """Attribute the error at `key_path` to the override or the line of `document` that supplied the value."""
    match key_path:
        case ("data", _, str(dataset_key), *_) if dataset_key in _DATASET_KEYS and dataset_key in overrides:
            return ValidationIssue(key_path[2:], cause)
    if document and not _is_overridden(key_path, overrides):
        return document.locate_issue(key_path, cause)
    is_unnamed_dataset = key_path[:2] == ("data", DEFAULT_DATASET_NAME)
    return ValidationIssue(key_path[1:] if is_unnamed_dataset else key_path, cause)


def _is_overridden(key_path: KeyPath, overrides: Mapping[str, Any]) -> bool:
    if not key_path or key_path[0] not in overrides:
        return False
    key, *nested_keys = key_path
    override = overrides[str(key)]
    if key in _MERGED_KEYS and nested_keys and isinstance(override, Mapping):
        return nested_keys[0] in override
    return True


def _extract_cross_checked_settings(content: Mapping[str, Any]) -> Settings:
    """Return settings with the data sets' names and those `_CROSS_CHECKED_KEYS` of `content` that are well-formed."""
    subset = {key: content[key] for key in _CROSS_CHECKED_KEYS if key in content}
    subset["data"] = {name: {} for name in content["data"] or [DEFAULT_DATASET_NAME]}
    try:
        return Settings.model_validate(subset)
    except ValidationError as error:
        for details in error.errors():
            key, *nested_keys = details["loc"]
            if key == "criteria" and nested_keys:
                invalid_name = str(nested_keys[0])
                subset["criteria"] = {name: entry for name, entry in subset[key].items() if str(name) != invalid_name}
            else:
                subset.pop(str(key), None)
        return Settings.model_validate(subset)


def _rebase_paths(
    settings: Settings, file_directory: Path, base_directory: Path, overrides: Mapping[str, Any]
) -> tuple[Settings, Path]:
    """Return `settings` with all relative paths starting from one directory, and that directory.

    Paths from the file are relative to `file_directory`, and those from `overrides` to `base_directory`. The data's
    paths stay as written, so theirs is the common directory.
    """
    is_data_overridden = "data" in overrides
    data_directory = base_directory if is_data_overridden else file_directory
    other_directory = file_directory if is_data_overridden else base_directory
    if data_directory.resolve() == other_directory.resolve():
        return settings, data_directory

    def needs_rebasing(key: str) -> bool:
        return (key in overrides) != is_data_overridden

    def rebase_path(path: str) -> str:
        if Path(path).is_absolute() or path.startswith("~"):
            return path
        return relpath((other_directory / path).resolve(), data_directory.resolve())

    content = settings.model_dump(exclude_unset=True)
    if needs_rebasing("maps"):
        content["maps"] = [rebase_path(path) for path in settings.maps]
    if settings.feature_survey and needs_rebasing("feature_survey"):
        content["feature_survey"] = rebase_path(settings.feature_survey)
    sources = list(content.get("references", {}).values()) if needs_rebasing("references") else []
    if "predictions" in overrides and not is_data_overridden:
        sources += [dataset.get("predictions", {}) for dataset in content["data"].values()]
    for source in sources:
        if source.get("path"):
            source["path"] = rebase_path(source["path"])
    return Settings.model_validate(content), data_directory
