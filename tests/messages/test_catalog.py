"""The catalog and the source agree, also on the messages that no other test reaches."""

import ast
from pathlib import Path

import pytest

import square_ai
from square_ai.messages.catalog import CATALOG_DIRECTORY, load_domain
from square_ai.messages.interpolation import parse_template

SOURCE_DIRECTORY = Path(square_ai.__file__).parent
TEMPLATES = {
    f"{path.stem}.{name}": template
    for path in CATALOG_DIRECTORY.glob("*.toml")
    for name, template in load_domain(path.stem).items()
}


@pytest.fixture(scope="module")
def syntax_nodes():
    """Every node of the source, with its location."""
    return [
        (f"{path.relative_to(SOURCE_DIRECTORY)}:{getattr(node, 'lineno', 0)}", node)
        for path in SOURCE_DIRECTORY.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    ]


def list_placeholder_names(template):
    names = set()
    for placeholder in parse_template(template):
        if placeholder.name is not None:
            names |= {placeholder.name} | list_placeholder_names(placeholder.format_spec)
    return names


def list_possible_codes(expression):
    """Return the codes that `expression` can evaluate to: a literal, a conditional, or `f"domain.prefix_{key}"`."""
    if isinstance(expression, ast.Constant) and isinstance(expression.value, str):
        return [expression.value]
    if isinstance(expression, ast.IfExp):
        return list_possible_codes(expression.body) + list_possible_codes(expression.orelse)
    if isinstance(expression, ast.JoinedStr) and expression.values:
        prefix = getattr(expression.values[0], "value", None)
        if isinstance(prefix, str) and "." in prefix:
            return [code for code in TEMPLATES if code.startswith(prefix)]
    return []


def test_every_message_has_an_entry_and_the_arguments_that_it_needs(syntax_nodes):
    mismatches = []
    for location, node in syntax_nodes:
        if not (isinstance(node, ast.Call) and getattr(node.func, "id", None) == "Message"):
            continue
        codes = list_possible_codes(node.args[0])
        passed_names = {keyword.arg for keyword in node.keywords}
        if unknown_codes := [code for code in codes if code not in TEMPLATES]:
            mismatches.append(f"{location}: no entry for {unknown_codes}")
        elif codes and None not in passed_names:  # None stands for `**arguments`
            expected_names = set().union(*(list_placeholder_names(TEMPLATES[code]) for code in codes))
            if passed_names != expected_names:
                mismatches.append(f"{location}: passes {sorted(passed_names)}, expected {sorted(expected_names)}")
    assert mismatches == []


def test_every_entry_is_used(syntax_nodes):
    used_codes = {code for _, node in syntax_nodes for code in list_possible_codes(node)}
    assert sorted(TEMPLATES.keys() - used_codes) == []
