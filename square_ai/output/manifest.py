"""`manifest.json`, which holds the hashes of a dossier's inputs and files, and the names of those files."""

from importlib.metadata import version
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from square_ai.records import Evaluation
from square_ai.records.evaluation import EVALUATION_FILENAME
from square_ai.records.signer_identity import Signer
from square_ai.reports.renderers.renderer_registry import RENDERERS
from square_ai.settings import FrozenModel

MANIFEST_FILENAME = "manifest.json"
SIGNATURE_FILENAME = "manifest.sig"
WORKBOOK_FILENAME = "risks.xlsx"
DOCUMENT_FILENAMES = tuple(renderer.file_name for renderer in RENDERERS)
HASHED_FILENAMES = (EVALUATION_FILENAME, *DOCUMENT_FILENAMES)
"""The files that a manifest may list. The workbook is not among them, because users edit it."""
EDITION_FILENAMES = (*HASHED_FILENAMES, SIGNATURE_FILENAME, MANIFEST_FILENAME)
"""The files of an edition, which is what one run writes and the next replaces, in the order of replacement."""


class HashedInput(FrozenModel):
    """The hashes of one data set's files. A table in memory has none."""

    dataset: str
    path: str | None
    sha256: str | None
    predictions_sha256: str | None


class Manifest(FrozenModel):
    """The content of `manifest.json`. A signature covers its bytes, and through `outputs` the whole edition."""

    format: Literal[1] = 1
    inputs: tuple[HashedInput, ...]
    settings_sha256: str
    outputs: dict[str, str]
    """The SHA-256 of each file, by file name."""
    versions: dict[str, str]
    signer: Signer | None = None

    @classmethod
    def from_evaluation(cls, evaluation: Evaluation, file_hashes: dict[str, str], signer: Signer | None = None) -> Self:
        """Build the manifest of the files in `file_hashes`, with the versions of the libraries that rendered them."""
        renderers = [renderer for renderer in RENDERERS if renderer.file_name in file_hashes]
        libraries = sorted({library for renderer in renderers for library in renderer.libraries})
        return cls(
            inputs=get_input_hashes(evaluation),
            settings_sha256=evaluation.settings_sha256,
            outputs=dict(sorted(file_hashes.items())),
            versions=evaluation.versions | {library: version(library) for library in libraries},
            signer=signer,
        )

    def to_bytes(self) -> bytes:
        return (self.model_dump_json(indent=1) + "\n").encode()


def get_input_hashes(evaluation: Evaluation) -> tuple[HashedInput, ...]:
    """Return the value of `Manifest.inputs` for `evaluation`."""
    return tuple(
        HashedInput(
            dataset=source.dataset,
            path=source.path,
            sha256=source.sha256,
            predictions_sha256=source.predictions_sha256,
        )
        for source in evaluation.inputs
    )


def read_manifest(path: Path) -> Manifest | None:
    """Return the manifest at `path`, or None if the file is absent or invalid."""
    try:
        return Manifest.model_validate_json(path.read_bytes()) if path.is_file() else None
    except ValidationError:
        return None
