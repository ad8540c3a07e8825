"""Normalizes the name of a standard or a clause to tokens, so that different spellings of it compare equal."""

import re
from unicodedata import normalize

NameTokens = tuple[str, ...]

_TOKEN_PATTERN = r"\d+(?:\.\d+)*|[^\W\d_]+"
"""Matches a dotted number or a run of letters."""
_STOP_WORDS = {"iso", "iec", "ts", "tr", "regulation", "eu", "clause"}
_ABBREVIATIONS = {"article": "art"}


def tokenize_name(name: str) -> NameTokens:
    """Return the case-folded words and numbers of `name`, without stop words.

    "ISO/IEC 5259-2:2024, 6.5.3" gives ("5259", "2", "2024", "6.5.3").
    """
    tokens = re.findall(_TOKEN_PATTERN, normalize("NFKC", name).casefold())
    return tuple(_ABBREVIATIONS.get(token, token) for token in tokens if token not in _STOP_WORDS)


def get_name_variants(standard_id: str, short_name: str) -> set[NameTokens]:
    """Return the tokens of each name of a standard: `standard_id` with and without its year, and `short_name`."""
    id_without_year = re.sub(r":\d{4}$", "", standard_id)
    return {tokenize_name(name) for name in (standard_id, id_without_year, short_name)} - {()}


def contains_tokens(tokens: NameTokens, subsequence: NameTokens) -> bool:
    """Return whether `subsequence` occurs contiguously in `tokens`."""
    return any(tokens[start : start + len(subsequence)] == subsequence for start in range(len(tokens)))
