"""A user's SQL condition on one row, as in `where` and `rules`: parsed, checked against an allowlist, and bound."""

import re
from collections.abc import Mapping

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from square_ai.data.backends.sql_builder import SQL_DIALECT, quote_literal
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_literal_key
from square_ai.data.readers.input_limits import MAX_CONDITION_DEPTH
from square_ai.errors import InputError
from square_ai.messages import Message

_LOGICAL_NODES = (exp.And, exp.Or, exp.Not)
_EQUALITY_NODES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In)
_ORDERING_NODES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_ARITHMETIC_NODES = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil)
_PATTERN_NODES = (exp.Like, exp.ILike, exp.StartsWith, exp.EndsWith, exp.Contains)
_STRING_NODES = (*_PATTERN_NODES, exp.Lower, exp.Upper, exp.Trim, exp.Length)
"""The functions whose arguments are all strings."""
_SUBSTRING_NODES = (exp.Substring, exp.Left, exp.Right)
"""The functions whose first argument only is a string."""
_CONDITIONAL_NODES = (exp.Case, exp.If, exp.Coalesce, exp.Nullif, exp.Greatest, exp.Least)
_DATE_PART_NODES = (exp.Year, exp.Month, exp.Day)
_OPERAND_NODES = (exp.Column, exp.Literal, exp.Boolean, exp.Null)
_SYNTAX_NODES = (exp.Paren, exp.Is, exp.Identifier, exp.Cast, exp.DataType)
_ALLOWED_NODES = {
    *_LOGICAL_NODES,
    *_EQUALITY_NODES,
    *_ORDERING_NODES,
    *_ARITHMETIC_NODES,
    *_STRING_NODES,
    *_SUBSTRING_NODES,
    *_CONDITIONAL_NODES,
    *_DATE_PART_NODES,
    *_OPERAND_NODES,
    *_SYNTAX_NODES,
}
_ALLOWED_CAST_TYPES = (
    exp.DataType.Type.DATE,
    exp.DataType.Type.TIMESTAMP,
    exp.DataType.Type.TIMESTAMPNTZ,
    exp.DataType.Type.DOUBLE,
)
_NUMBER_OR_DATE_PATTERN = re.compile(r"[-+]?[\d.]+|\d{4}-\d\d?-\d\d?([ T][-+\d:.Z]+)?")
_MAX_EXACT_DIGITS = 15
"""A longer number may exceed 2⁵³, and then its DOUBLE loses digits that its key retains."""


class RowCondition:
    """The SQL condition `text`. Raises `InputError` unless it is one condition that uses only allowed syntax.

    `location` is the subject of each error message, such as "test.csv: `where`".
    """

    def __init__(self, text: str, location: Message) -> None:
        self._location = location
        self._tree = self._parse_condition(text)
        for node in self._tree.walk():
            self._validate_node(node)
        self.column_names = list(dict.fromkeys(map(_get_column_name, self._tree.find_all(exp.Column))))
        """The distinct columns that the condition refers to, as it writes them."""

    def to_sql(self, columns: Mapping[str, ColumnExpressions]) -> str:
        """Return the condition as SQL over the cleaned cells. `columns` has an entry for each of `column_names`."""
        tree = exp.Paren(this=self._tree.copy())
        # The SQL for an operand depends on its siblings, so all are computed before the first is replaced.
        operands = [node for node in tree.find_all(exp.Column, exp.Literal, exp.Boolean) if not _is_after_is(node)]
        operand_sqls = [self._bind_operand(operand, columns) for operand in operands]
        for operand, sql in zip(operands, operand_sqls, strict=True):
            operand.replace(exp.Paren(this=sqlglot.parse_one(sql, read=SQL_DIALECT)))
        for upper_call in list(tree.find_all(exp.Upper)):
            upper_call.replace(exp.Lower(this=upper_call.this))  # All text is compared in lower case.
        return f"user_condition({tree.sql(SQL_DIALECT, comments=False)})"

    def _parse_condition(self, text: str) -> exp.Expr:
        try:
            trees = sqlglot.Dialect.get_or_raise(SQL_DIALECT).parse_into(exp.Condition, text)
        except (SqlglotError, RecursionError, ValueError, IndexError):
            trees = []
        if len(trees) != 1 or trees[0] is None:
            raise InputError(Message("preprocessing_errors.invalid_condition", location=self._location))
        return trees[0]

    def _validate_node(self, node: exp.Expr) -> None:
        location = self._location
        is_forbidden_cast = isinstance(node, exp.DataType) and node.this not in _ALLOWED_CAST_TYPES
        if type(node) not in _ALLOWED_NODES or is_forbidden_cast:
            name = node.name if isinstance(node, exp.Anonymous) else node.key
            raise InputError(Message("preprocessing_errors.forbidden_syntax", location=location, name=name.upper()))
        if isinstance(node, exp.In) and not node.expressions:
            raise InputError(Message("preprocessing_errors.invalid_in_operand", location=location))
        if _is_after_is(node) and not isinstance(node, exp.Boolean | exp.Null):
            raise InputError(Message("preprocessing_errors.invalid_is_operand", location=location))
        if node.depth > MAX_CONDITION_DEPTH:
            raise InputError(
                Message("preprocessing_errors.condition_too_deep", location=location, limit=MAX_CONDITION_DEPTH)
            )

    def _bind_operand(self, operand: exp.Expr, columns: Mapping[str, ColumnExpressions]) -> str:
        """Return the SQL for a column or a constant, in the representation that its operator needs."""
        operator = _find_operator(operand)
        is_key_comparison = operator is not None and _is_key_comparison(operator, columns)
        if isinstance(operand, exp.Column):
            column = columns[_get_column_name(operand)]
            if is_key_comparison:
                return f"boolean_to_digit({column.key_sql})"
            return self._bind_column(column, operand, operator)
        if is_key_comparison:
            value = operand.name if isinstance(operand, exp.Literal) else operand.sql()
            return f"boolean_to_digit({build_literal_key(value)})"
        return _bind_constant(operand)

    def _bind_column(self, column: ColumnExpressions, operand: exp.Column, operator: exp.Expr | None) -> str:
        """Return the SQL for `column`, which `operand` refers to, as the boolean, text or value for `operator`."""
        column_type = column.parse_options.column_type
        if isinstance(operator, exp.Is) and isinstance(operator.expression, exp.Null):
            return column.cell_sql
        if operator is None or isinstance(operator, (*_LOGICAL_NODES, exp.Is)):
            return column.boolean_sql
        is_substring_source = isinstance(operator, _SUBSTRING_NODES) and operator.this.unnest() is operand
        if isinstance(operator, _STRING_NODES) or is_substring_source:
            text_sql = column.key_sql if column_type in ("number", "date") else column.text_sql
            return f"LOWER(UPPER({text_sql}))"
        if column.parse_options.has_ambiguous_dates:
            raise InputError(
                Message("preprocessing_errors.ambiguous_condition_dates", location=self._location, column=column.name)
            )
        # Text is ordered lexicographically, which is never the intent when the other operand is a number or a date.
        is_text_ordering = column_type == "text" and isinstance(operator, _ORDERING_NODES)
        if is_text_ordering and any(map(_is_number_or_date_literal, _list_operands(operator))):
            raise InputError(
                Message("preprocessing_errors.text_compared_with_number", location=self._location, column=column.name)
            )
        return column.typed_value_sql


def _get_column_name(column: exp.Column) -> str:
    """Return the name of `column`. There are no table qualifiers, so `a.b` is the name of one column."""
    return ".".join(part.name for part in column.parts)


def _find_operator(operand: exp.Expr) -> exp.Expr | None:
    """Return the nearest ancestor of `operand` that is not a parenthesis, or None if it is the whole condition."""
    ancestor = operand.parent
    while isinstance(ancestor, exp.Paren):
        ancestor = ancestor.parent
    return ancestor


def _list_operands(operator: exp.Expr) -> list[exp.Expr]:
    """Return the children of `operator`, without their parentheses."""
    return [operand.unnest() for operand in operator.iter_expressions()]


def _is_after_is(node: exp.Expr) -> bool:
    """Return whether `node` is the right operand of IS."""
    return isinstance(node.parent, exp.Is) and node.arg_key == "expression"


def _is_number_or_date_literal(node: exp.Expr) -> bool:
    return node.is_number or (node.is_string and bool(_NUMBER_OR_DATE_PATTERN.fullmatch(node.name)))


def _is_key_comparison(operator: exp.Expr, columns: Mapping[str, ColumnExpressions]) -> bool:
    """Return whether `operator` compares canonical keys instead of typed values.

    It does if it tests plain columns and constants for equality, unless all are numbers or one is a date column.
    """
    if not isinstance(operator, _EQUALITY_NODES):
        return False
    operands = _list_operands(operator)
    if not all(isinstance(operand, _OPERAND_NODES) for operand in operands):
        return False
    column_names = [_get_column_name(operand) for operand in operands if isinstance(operand, exp.Column)]
    column_types = [columns[name].parse_options.column_type for name in column_names]
    exact_literal_count = sum(operand.is_number and len(operand.name) <= _MAX_EXACT_DIGITS for operand in operands)
    are_all_numbers = column_types.count("number") + exact_literal_count == len(operands)
    return not are_all_numbers and "date" not in column_types


def _bind_constant(constant: exp.Expr) -> str:
    """Return the SQL for `constant`, normalized like the cells that it is compared with."""
    if constant.is_string and not _is_number_or_date_literal(constant):
        return f"LOWER(UPPER(NFC_NORMALIZE({quote_literal(constant.name)})))"
    if constant.is_number and "." in constant.name and "e" not in constant.name.lower():
        # The exponent makes it a DOUBLE. A DECIMAL may round to another double than a cell with the same text does.
        return f"{constant.name}e0"
    return constant.sql(SQL_DIALECT, comments=False)
