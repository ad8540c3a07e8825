"""Build the package, install it outside the checkout with only its declared dependencies, and check the lock files."""

import hashlib
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile
from collections.abc import Iterable
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pypdf import PdfReader

from square_ai.demo import DEMO_SETTINGS_PATH

REPOSITORY_ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text(encoding="utf-8"))
RUNTIME_DEPENDENCIES = PYPROJECT["project"]["dependencies"]
DEPENDENCY_GROUPS = PYPROJECT["dependency-groups"]
PACKAGE_DIRECTORIES = PYPROJECT["tool"]["setuptools"]["package-dir"]
PIP_COMMAND = (sys.executable, "-m", "pip", "--disable-pip-version-check")


def run_command(*command: str | Path, cwd: Path) -> None:
    """Run `command` in `cwd` and assert that it exits with status 0."""
    # If inherited, these variables would point Python or git at the checkout.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "GIT_"))}
    process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stdout + process.stderr


def build_from_sdist(source_tree: Path, output_directory: Path) -> None:
    run_command(sys.executable, "-m", "build", "--no-isolation", "--outdir", output_directory, cwd=source_tree)


def build_from_git_url(source_tree: Path, output_directory: Path) -> None:
    run_command("git", "init", cwd=source_tree)
    run_command("git", "add", ".", cwd=source_tree)
    author_options = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run_command("git", *author_options, "commit", "--no-gpg-sign", "--no-verify", "--message", "Test", cwd=source_tree)
    wheel_options = ("--no-deps", "--no-build-isolation", "--wheel-dir", output_directory)
    run_command(*PIP_COMMAND, "wheel", *wheel_options, f"git+{source_tree.as_uri()}", cwd=source_tree.parent)


def resolve_installed_distributions(requirements: Iterable[str]) -> list[importlib.metadata.Distribution]:
    """Return the installed distributions that `requirements` name, with their transitive dependencies."""
    visited: set[tuple[str, str]] = set()
    pending = [(Requirement(text), "") for text in requirements]
    while pending:
        requirement, parent_extra = pending.pop()
        if requirement.marker and not requirement.marker.evaluate({"extra": parent_extra}):
            continue
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras}:
            if (name, extra) not in visited:
                visited.add((name, extra))
                pending += [(Requirement(text), extra) for text in importlib.metadata.requires(name) or ()]
    return [importlib.metadata.distribution(name) for name, extra in visited if not extra]


def install_in_new_environment(wheel: Path, environment_directory: Path) -> None:
    """Install `wheel` in a new virtual environment, offline, by symlinking its dependencies from the current one."""
    venv.create(environment_directory, symlinks=True)
    (site_packages,) = environment_directory.glob("lib/*/site-packages")
    for distribution in resolve_installed_distributions(RUNTIME_DEPENDENCIES):
        top_level_entries = {file.parts[0] for file in distribution.files or ()} - {"..", "__pycache__"}
        for entry in top_level_entries:
            if not (site_packages / entry).exists():  # Distributions may share a namespace package.
                (site_packages / entry).symlink_to(str(distribution.locate_file(entry)))
    python = environment_directory / "bin" / "python"
    run_command(*PIP_COMMAND, "--python", python, "install", "--no-index", wheel, cwd=environment_directory)


def list_expected_wheel_paths(source_tree: Path) -> set[str]:
    """Return the path inside the wheel of every file under the package directories of `source_tree`."""
    wheel_paths = set()
    for package, directory_name in PACKAGE_DIRECTORIES.items():
        package_directory = source_tree / directory_name
        for file in package_directory.rglob("*"):
            if file.is_file():
                wheel_paths.add(Path(*package.split("."), file.relative_to(package_directory)).as_posix())
    return wheel_paths


@pytest.fixture
def source_tree(tmp_path: Path) -> Path:
    """A clean copy of the sources, because a build writes into its tree and reuses the files of previous builds."""
    destination = tmp_path / "source"
    ignore_caches = shutil.ignore_patterns("__pycache__", ".*")
    for directory_name in PACKAGE_DIRECTORIES.values():
        shutil.copytree(REPOSITORY_ROOT / directory_name, destination / directory_name, ignore=ignore_caches)
    for file_name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(REPOSITORY_ROOT / file_name, destination)
    return destination


@pytest.mark.parametrize("build_wheel", [build_from_sdist, build_from_git_url])
def test_installed_wheel_is_complete_and_runs_demo(build_wheel, source_tree: Path, tmp_path: Path) -> None:
    expected_paths = list_expected_wheel_paths(source_tree)
    build_wheel(source_tree, tmp_path / "dist")
    shutil.rmtree(source_tree)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        missing_paths = expected_paths - set(archive.namelist())
    assert missing_paths == set(), "add these to [tool.setuptools.package-data] in pyproject.toml"

    install_in_new_environment(wheel, tmp_path / "environment")
    run_command(tmp_path / "environment" / "bin" / "square-ai", "demo", cwd=tmp_path)

    output_directory = tmp_path / "dossier"
    evaluation = json.loads((output_directory / "evaluation.json").read_text(encoding="utf-8"))
    assert {table["dataset"]: table["rows_read"] for table in evaluation["inputs"]} == {"train": 32561, "test": 16281}
    assert evaluation["findings"]
    assert evaluation["risks"]
    assert (output_directory / "manifest.json").is_file()
    html = (output_directory / "dossier.html").read_text(encoding="utf-8")
    pdf_pages = PdfReader(output_directory / "dossier.pdf").pages
    pdf_text = " ".join(word for page in pdf_pages for word in page.extract_text().split())
    for attribution in ("Becker", "Kohavi", "CC BY 4.0"):
        assert attribution in html
        assert attribution in pdf_text


@pytest.mark.parametrize(
    ("lock_name", "declared_requirements"),
    [
        ("project", RUNTIME_DEPENDENCIES + DEPENDENCY_GROUPS["editable"]),
        ("dev", RUNTIME_DEPENDENCIES + DEPENDENCY_GROUPS["dev"]),
        ("peers", DEPENDENCY_GROUPS["peers"]),
    ],
)
def test_lock_file_pins_declared_requirements_without_urls(lock_name: str, declared_requirements: list[str]) -> None:
    lock_text = (REPOSITORY_ROOT / "requirements" / f"{lock_name}.txt").read_text(encoding="utf-8")
    assert "://" not in lock_text
    pins = [Requirement(line) for line in lock_text.splitlines() if line[:1].isalnum()]
    for requirement in map(Requirement, declared_requirements):
        name = canonicalize_name(requirement.name)
        pinned_versions = [specifier.version for pin in pins if pin.name == name for specifier in pin.specifier]
        assert pinned_versions, f"{name} is not locked: run `make lock`"
        for version in pinned_versions:
            assert version in requirement.specifier, f"{name} {version} does not satisfy {requirement}: run `make lock`"


def test_demo_model_id_is_sha256_of_model_file() -> None:
    digest = hashlib.sha256(DEMO_SETTINGS_PATH.with_name("model.json").read_bytes()).hexdigest()
    assert f"model_id: sha256:{digest}" in DEMO_SETTINGS_PATH.read_text(encoding="utf-8")
