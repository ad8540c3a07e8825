"""The catalog of sentences: one TOML file per domain, in which the key `name` has the code `domain.name`.

A domain is parsed on first use, so that a command pays only for the sentences that it may print.
"""

import tomllib
from functools import cache
from pathlib import Path

CATALOG_DIRECTORY = Path(__file__).parent / "locales" / "en"


@cache
def load_domain(domain: str) -> dict[str, str]:
    """Return the templates of `domain`, by their name."""
    return tomllib.loads((CATALOG_DIRECTORY / f"{domain}.toml").read_text(encoding="utf-8"))


def get_template(code: str) -> str:
    """Return the template of the message `code`, which has the form `domain.name`."""
    domain, _, name = code.partition(".")
    return load_domain(domain)[name]
