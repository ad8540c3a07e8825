"""Run or validate every shell, Python and YAML code block in README.md and docs/."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from square_ai.evaluator import find_settings_issues
from square_ai.settings import load_request
from square_ai.standards import QualityModel

REPOSITORY_ROOT = Path(__file__).parents[2]
PAGES = [REPOSITORY_ROOT / "README.md", *sorted((REPOSITORY_ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^```(?P<language>\w*)\n(?P<code>.*?)^```", re.MULTILINE | re.DOTALL)
# CI runs the `make` commands, test_packaging.py installs the package, and tests/spark runs the Spark samples.
TESTED_ELSEWHERE = re.compile(r"^(make|pip) |spark", re.MULTILINE)


def extract_code_blocks(page, language):
    """Return the code blocks of `page` in `language`, except those that match `TESTED_ELSEWHERE`."""
    blocks = CODE_BLOCK.finditer(page.read_text(encoding="utf-8"))
    return [
        block["code"]
        for block in blocks
        if block["language"] == language and not TESTED_ELSEWHERE.search(block["code"])
    ]


def select_pages(language):
    """Return a pytest parameter for each page that has a code block in `language`."""
    return [pytest.param(page, id=page.stem) for page in PAGES if extract_code_blocks(page, language)]


@pytest.fixture
def working_directory(tmp_path):
    """A copy of the directories of the checkout that the code blocks read."""
    for directory in ("examples", "square_ai/demo"):
        shutil.copytree(REPOSITORY_ROOT / directory, tmp_path / directory, ignore=shutil.ignore_patterns("__init__.py"))
    return tmp_path


def assert_command_succeeds(command, working_directory):
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": search_path}
    process = subprocess.run(command, cwd=working_directory, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout[-1000:] + process.stderr[-3000:]


@pytest.mark.parametrize("page", select_pages("sh"))
def test_shell_blocks_run(page, working_directory):
    script = "\n".join(extract_code_blocks(page, "sh"))
    # Fewer draws, and one attribute that every example has, shorten the test.
    script = script.replace("square-ai study ", "square-ai study --draws 40 --sensitive age ")
    assert_command_succeeds(["sh", "-ec", script], working_directory)


@pytest.mark.parametrize("page", select_pages("python"))
def test_python_blocks_run(page, working_directory):
    program = "\n".join(extract_code_blocks(page, "python"))
    assert_command_succeeds([sys.executable, "-Pc", program], working_directory)


@pytest.mark.parametrize("page", select_pages("yaml"))
def test_yaml_blocks_are_valid(page, tmp_path):
    yaml_path = tmp_path / "sample.yaml"
    for yaml_text in extract_code_blocks(page, "yaml"):
        document = YAML().load(yaml_text)
        is_standard_map = "clauses" in document
        if is_standard_map:
            yaml_path.write_text(yaml_text, encoding="utf-8")
            assert QualityModel.from_maps(custom_map_paths=[yaml_path]).standards[-1].id == document["id"]
        else:
            required_data_key = "" if "data" in document else "data: table.csv\n"
            yaml_path.write_text(yaml_text + required_data_key, encoding="utf-8")
            assert load_request(yaml_path, {}, find_settings_issues).settings.model_fields_set >= set(document)
