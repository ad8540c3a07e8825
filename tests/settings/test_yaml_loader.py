import re
import subprocess
import sys
from pathlib import Path

import pytest

from square_ai.errors import InputError
from square_ai.settings import Settings, load_request
from square_ai.settings.validation_errors import iter_section_keys

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
SETTINGS_PAGE = (DOCS_DIRECTORY / "settings.md").read_text(encoding="utf-8")
EXAMPLE = re.findall(r"```yaml\n(.*?)```", SETTINGS_PAGE, re.DOTALL)[0]


@pytest.fixture
def load_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load_content(content):
        Path("audit.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_request("audit.yaml", {}).settings

    return load_content


@pytest.fixture
def get_error_message(load_settings):
    def catch_error(content):
        with pytest.raises(InputError) as raised:
            load_settings(content)
        return raised.value.message

    return catch_error


def test_documented_example_loads(load_settings):
    settings = load_settings(EXAMPLE)
    assert (settings.system.version, settings.system.impact) == ("2.10", 4)
    assert (settings.cutoff, settings.favorable) == (0.6, "yes")
    assert settings.data["train"].path == "loans-2024.csv"
    assert settings.data["test"].missing == ("?",)
    assert settings.columns["age"].bands == (30, 60)
    assert settings.criteria["fairness.equal_opportunity"][0].reason == "Lending policy, 3.2"
    assert settings.criteria["completeness.label"] is None
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


def test_every_key_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in DOCS_DIRECTORY.glob("*.md"))
    assert {key for section in iter_section_keys(Settings) for key in section.keys if f"`{key}`" not in manual} == set()


@pytest.mark.parametrize("text", ["1.10", "01", "no", "NO", "True", "NULL", "2025-03-01", "1e3", "0x1F", "{{ 7*7 }}"])
def test_scalars_stay_as_written(load_settings, text):
    scalar = f"'{text}'" if "{" in text else text
    settings = load_settings(
        f"data: a.csv\npositive: {scalar}\ncolumns:\n  c: {{values: [{scalar}], recode: {{{scalar}: x}}}}"
    )
    assert settings.positive == text
    assert settings.columns["c"].values == (text,)
    assert settings.columns["c"].recode == {text: "x"}


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + EXAMPLE,
        EXAMPLE.replace("\n", "\r\n"),
        EXAMPLE.replace("\n", "\r"),
        f"---\n{EXAMPLE}...\n",
        f"{EXAMPLE}---\n",
        EXAMPLE.replace("[sex, age]", "sex, age"),
        EXAMPLE + "positive:\nframeworks: null\nwording: ~\n",
    ],
    ids=["bom", "crlf", "cr", "markers", "trailing marker", "no brackets", "blank keys"],
)
def test_equivalent_yaml_gives_the_same_settings(load_settings, variant):
    assert load_settings(variant) == load_settings(EXAMPLE)


def test_aliases_and_merge_keys_are_resolved(load_settings):
    data = load_settings(
        "data:\n  train: &form {path: a.csv, delimiter: tab}\n  test: {path: C:\\b.csv, <<: *form}"
    ).data
    assert (data["test"].path, data["test"].delimiter) == ("C:\\b.csv", "\t")


def test_one_error_lists_all_issues_in_line_order(get_error_message):
    assert get_error_message(
        "data: {path: a.csv, delimeter: ';'}\n"
        "lable: y\n"
        "cutoff: 0.5\n"
        "sensitive: [a]\n"
        "sensitive: [b]\n"
        "columns:\n"
        "  age:\n"
        "    bands:\n"
        "      - 25\n"
        "      - old\n"
        "criteria:\n"
        "  fairness.equalized_odds:\n"
        "    max: 5%\n"
    ).split("\n  ") == [
        "There are several errors:",
        "audit.yaml, line 1: `data.delimeter`: unknown key. Did you mean `delimiter`?",
        "audit.yaml, line 2: `lable`: unknown key. Did you mean `label`?",
        "audit.yaml, line 3: `cutoff`: a `cutoff` needs a `score`.",
        "audit.yaml, line 5: `sensitive`: this key is already defined on line 4. Remove one of them.",
        "audit.yaml, line 10: `columns.age.bands`: expected a number such as 0.5, but found `old`.",
        "audit.yaml, line 13: `criteria.fairness.equalized_odds.max`: expected a number such as 0.5, but found `5%`.",
    ]


@pytest.mark.parametrize(
    ("line", "expected_code", "expected_arguments"),
    [
        ("where: age > 3", "settings.under_section", {"path": "data.<name>"}),
        ("system: {impact: 7}", "settings.type_number_at_most", {"le": 5}),
        ("system: {purpose: Screen, then rank}", "settings.unquoted_comma", {}),
        ("system: Loans", "settings.type_mapping", {}),
        ("positive: >50K", "yaml.quoting_advice", {}),
        ("positive: *", "yaml.quoting_advice", {}),
        ("columns: {a: {missing: [?]}}", "yaml.quoting_advice", {}),
        ("columns: {a: {missing: [null]}}", "settings.value_null", {}),
        ("columns: {a: {missing: 'NA, ?'}}", "settings.comma_in_list_item", {}),
        ("columns: {a: {bands: [3, 2]}}", "settings.bands_not_increasing", {}),
        ("columns: {a: {min: nan}}", "settings.type_finite_number", {}),
        ("judge_by: {reason: x}", "settings.missing_nested_key", {"key": "measures"}),
        ("sensitive: [a, a]", "settings.column_has_two_roles", {"column": "a", "role": "sensitive"}),
        (f"sensitive: {list('abcdefghijklm')}", "settings.too_many_entries", {"max_count": 12}),
        ("\tlabel: y", "yaml.tab_character", {}),
        ("label:\N{NO-BREAK SPACE}y\nscore: s", "yaml.no_break_space", {}),
        ("label: \x01", "yaml.control_character", {}),
        ("label: !!python/name:os.getcwd ''", "yaml.unsupported_tag", {}),
        ("label: &a [*a]", "yaml.undefined_alias", {"anchor": "a"}),
        ("---\nlabel: y", "yaml.multiple_documents", {}),
    ],
)
def test_error_has_the_line_number_and_the_cause(get_error_message, line, expected_code, expected_arguments):
    message = get_error_message(f"data: a.csv\n{line}\n")
    assert message.startswith("audit.yaml, line 2: ")
    (cause,) = message.find_all(expected_code)
    assert cause.arguments.items() >= expected_arguments.items()


@pytest.mark.parametrize(
    ("content", "expected_code", "expected_line_number"),
    [
        ("# nothing\n", "yaml.empty_file", None),
        ("label: y", "settings.missing_path", None),
        ("data:a.csv", "yaml.root_not_mapping", 1),
        ("data: a\nlabel: Größe".encode("cp1252"), "yaml.not_utf8", 2),
        ("data: a".encode("utf-16"), "yaml.not_utf8", 1),
        ('data: "\\UFFFFFFFF"', "yaml.invalid_document", None),
    ],
)
def test_file_without_usable_settings_is_an_error(get_error_message, content, expected_code, expected_line_number):
    message = get_error_message(content)
    assert message.find_all(expected_code)
    assert (message.arguments["path"], message.arguments.get("line_number")) == ("audit.yaml", expected_line_number)


def test_missing_file_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"audit\.YML cannot be read: No such file"):
        load_request(tmp_path / "audit.YML", {})


RESOURCE_LIMITED_SCRIPT = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (500_000_000, 500_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from square_ai.errors import InputError
from square_ai.settings import load_request
for file in sys.argv[1:]:
    try:
        load_request(file, {})
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap on memory")
def test_size_limits_apply_within_bounded_memory_and_time(tmp_path):
    aliases = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    cases = [
        ("#" * 1_000_001, "limit of 1,000,000 bytes"),
        ("data: " + "[" * 100_000, "limit of 20 levels"),
        (aliases, "limit of 50,000 values"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 20_000}]", "limit of 50,000 values"),
    ]
    files = [tmp_path / f"{number}.yaml" for number in range(len(cases))]
    for file, (content, _) in zip(files, cases, strict=True):
        file.write_text(content)
    command = [sys.executable, "-c", RESOURCE_LIMITED_SCRIPT, *files]
    process = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    for line, (_, limit) in zip(process.stdout.splitlines(), cases, strict=True):
        assert limit in line
