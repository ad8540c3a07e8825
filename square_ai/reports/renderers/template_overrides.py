"""Static analysis of which files in a user's template directory a rendering can load."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from jinja2 import Environment, TemplateSyntaxError, nodes

_REFERENCE_NODES = (nodes.Extends, nodes.FromImport, nodes.Import, nodes.Include)
# Jinja's loaders ignore empty and "." segments of a template name.
_IGNORED_SEGMENTS = re.compile(r"(?<![^/])(\\\.)?/")


def find_reachable_files(
    environment: Environment, template_directory: Path, override_names: Collection[str]
) -> set[str]:
    """Return `override_names` and the files that they include, import or extend, transitively.

    Names are POSIX paths relative to `template_directory`. A reference that is computed at render time reaches every
    file that matches its constant parts.
    """
    paths = (path for path in template_directory.rglob("*") if path.is_file())
    file_names = {path.relative_to(template_directory).as_posix() for path in paths}
    reachable_names, pending_names = set(override_names), list(override_names)
    while pending_names:
        for pattern in _iter_reference_patterns(environment, template_directory / pending_names.pop()):
            matched_names = {name for name in file_names - reachable_names if re.fullmatch(pattern, name)}
            reachable_names |= matched_names
            pending_names += matched_names
    return reachable_names


def _iter_reference_patterns(environment: Environment, path: Path) -> Iterator[str]:
    """Yield a regular expression for each reference to another template in the file at `path`."""
    try:
        syntax_tree = environment.parse(path.read_text(encoding="utf-8"))
    except (OSError, UnicodeDecodeError, TemplateSyntaxError):
        # A computed reference can match a file that is no template, such as an image.
        return
    for reference in syntax_tree.find_all(_REFERENCE_NODES):
        assert isinstance(reference, _REFERENCE_NODES)
        is_list = isinstance(reference.template, nodes.List | nodes.Tuple)
        for expression in reference.template.iter_child_nodes() if is_list else [reference.template]:
            yield _IGNORED_SEGMENTS.sub("", _build_name_pattern(expression))


def _build_name_pattern(expression: nodes.Node) -> str:
    """Return a regular expression that matches every string to which `expression` can evaluate."""
    if isinstance(expression, nodes.Const):
        return re.escape(str(expression.value))
    if isinstance(expression, nodes.Concat):
        return "".join(map(_build_name_pattern, expression.nodes))
    return ".*"
