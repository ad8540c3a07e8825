"""Static checks of the names in the dossier's templates.

Jinja reports an undefined name only when it evaluates it, and no single audit reaches every branch.
"""

import ast
from pathlib import Path

import pytest
from jinja2 import meta, nodes
from jinja2.runtime import LoopContext

import square_ai
from square_ai.reports.renderers.html_renderer import (
    BUILT_IN_DIRECTORY,
    create_template_environment,
    list_template_names,
)

SOURCE_DIRECTORY = Path(square_ai.__file__).parent
PACKAGES_VISIBLE_TO_TEMPLATES = ("records", "reports", "settings", "tasks")
RENDER_GLOBALS = {"dossier", "evaluation", "settings"}


@pytest.fixture(scope="module")
def syntax_trees():
    """The parsed templates of the dossier, by name."""
    environment = create_template_environment(None)
    names = [name for name in list_template_names(BUILT_IN_DIRECTORY) if not name.startswith("study/")]
    return {name: environment.parse((BUILT_IN_DIRECTORY / name).read_text(encoding="utf-8")) for name in names}


def collect_class_members():
    """Return the names of the fields, methods and instance attributes of every class that a template can reach."""
    names = set()
    paths = [path for package in PACKAGES_VISIBLE_TO_TEMPLATES for path in (SOURCE_DIRECTORY / package).rglob("*.py")]
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                names |= {member.name for member in node.body if isinstance(member, ast.FunctionDef)}
                names |= {member.target.id for member in node.body if isinstance(member, ast.AnnAssign)}
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                names.add(node.attr)
    return names


def collect_template_members(syntax_tree):
    """Return the macros and the constants that a template exports, and the keys of its dictionary literals."""
    macro_names = {node.name for node in syntax_tree.find_all(nodes.Macro)}
    constant_names = {name for name in collect_bound_names(syntax_tree) if name.isupper()}
    return macro_names | constant_names | {pair.key.as_const() for pair in syntax_tree.find_all(nodes.Pair)}


def collect_bound_names(syntax_tree):
    """Return the variables, macros and imports that a template defines, in any scope."""
    names = {node.name for node in syntax_tree.find_all(nodes.Name) if node.ctx == "store"}
    names |= {node.name for node in syntax_tree.find_all(nodes.Macro)}
    names |= {node.target for node in syntax_tree.find_all(nodes.Import)}
    return names.union(*(node.names for node in syntax_tree.find_all(nodes.FromImport)))


def collect_inherited_names(template_name, syntax_trees):
    """Return the names that are bound by the templates that include `template_name`, directly or indirectly."""
    names = set()
    for parent_name, syntax_tree in syntax_trees.items():
        if any(matches_include(node, template_name) for node in syntax_tree.find_all(nodes.Include)):
            names |= collect_bound_names(syntax_tree) | collect_inherited_names(parent_name, syntax_trees)
    return names


def matches_include(include_node, template_name):
    """Return True if `include_node` can load `template_name`. `"directory/" ~ name` matches all in that directory."""
    if isinstance(include_node.template, nodes.Const):
        return include_node.template.value == template_name
    return Path(include_node.template.nodes[0].value) == Path(template_name).parent


def test_every_attribute_is_defined_by_a_class_or_a_template(syntax_trees):
    defined_names = collect_class_members().union(dir(str), dir(dict), dir(tuple), dir(LoopContext))
    for syntax_tree in syntax_trees.values():
        defined_names |= collect_template_members(syntax_tree)
    undefined_attributes = [
        f"{name}:{node.lineno}: {node.attr}"
        for name, syntax_tree in syntax_trees.items()
        for node in syntax_tree.find_all(nodes.Getattr)
        if node.attr not in defined_names
    ]
    assert undefined_attributes == []


def test_every_variable_is_bound_by_the_template_or_an_includer(syntax_trees):
    undefined_variables = []
    for name, syntax_tree in syntax_trees.items():
        available_names = (
            RENDER_GLOBALS | collect_bound_names(syntax_tree) | collect_inherited_names(name, syntax_trees)
        )
        undefined_names = meta.find_undeclared_variables(syntax_tree) - available_names
        undefined_variables += [f"{name}: {variable}" for variable in sorted(undefined_names)]
    assert undefined_variables == []
