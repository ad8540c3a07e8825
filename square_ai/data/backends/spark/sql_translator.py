"""Translation of a DuckDB query to Spark SQL that has the same result under any session configuration."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import sqlglot
from sqlglot import exp

from square_ai.data.backends.duckdb_backend import DuckDBEngine
from square_ai.data.backends.spark.duckdb_udf import DuckDBUdf, make_argument_name, to_spark_type
from square_ai.data.backends.sql_builder import SQL_DIALECT

_PORTABLE_FUNCTIONS = (
    *(exp.Connector, exp.Case, exp.If, exp.Coalesce, exp.Nullif, exp.Greatest, exp.Least, exp.Abs, exp.Ln, exp.IsNan),
    *(exp.AggFunc, exp.RowNumber, exp.Array, exp.Exists),
)
"""The functions that have the same semantics in both engines."""
_REWRITTEN_FUNCTIONS = (exp.Floor, exp.Explode, exp.GenerateSeries)
"""The functions for which this module generates equivalent Spark SQL."""
_MULTI_ROW_NODES = (exp.AggFunc, exp.Window, exp.Explode, exp.Query)
"""The nodes that read or produce several rows, and so cannot be part of a scalar UDF."""
_INTEGER_TYPES = (exp.DataType.Type.INT, exp.DataType.Type.BIGINT)


def parse_query(query: str) -> exp.Expr:
    """Return the syntax tree of `query`, which is in DuckDB's dialect."""
    return sqlglot.parse_one(query, read=SQL_DIALECT)


@dataclass(frozen=True)
class SparkSqlTranslator:
    driver_engine: DuckDBEngine
    """It has the schema of every relation, so it can infer the type of any expression."""
    view_names: Mapping[str, str]
    """The name of the Spark view for each relation."""
    register_udf: Callable[[DuckDBUdf], str]
    """Registers a UDF with Spark and returns its name."""

    def translate_query(self, tree: exp.Expr) -> str:
        """Return the Spark SQL for `tree`, which is modified in the process."""
        # Type inference needs valid DuckDB SQL, so all replacements are computed before the first is applied.
        replacements = [pair for select in tree.find_all(exp.Select) for pair in self._iter_udf_replacements(select)]
        for node, spark_sql in replacements:
            node.replace(exp.var(spark_sql))
        for node in reversed(list(tree.walk())):  # children before their parents
            if isinstance(node, exp.Select):
                _zip_unnested_lists(node)
                _expand_order_by_all(node)
            elif isinstance(node, exp.Table) and node.name in self.view_names:
                node.set("this", exp.to_identifier(self.view_names[node.name]))
            elif (rewritten_sql := _rewrite_node(node)) is not None:
                node.replace(exp.var(rewritten_sql))
        return _to_spark_sql(tree)

    def _iter_udf_replacements(self, select: exp.Select) -> Iterator[tuple[exp.Expr, str]]:
        """Yield each outermost expression of `select` that needs DuckDB, with the Spark SQL that replaces it.

        The replacement is a UDF call or, for an expression without columns, a constant.
        """
        nodes = _find_duckdb_expressions(select)
        if not nodes:
            return
        expressions = [node.sql(SQL_DIALECT) for node in nodes]
        columns_by_node = [_list_column_references(node) for node in nodes]
        all_columns = [column for columns in columns_by_node for column in columns]
        duckdb_types = self._infer_types(select, list(dict.fromkeys(expressions + all_columns)))
        for node, expression, columns in zip(nodes, expressions, columns_by_node, strict=True):
            if columns:
                udf = DuckDBUdf(
                    sql=_replace_columns_with_arguments(node, columns),
                    argument_types=tuple(duckdb_types[column] for column in columns),
                    return_type=duckdb_types[expression],
                )
                yield node, f"{self.register_udf(udf)}({', '.join(columns)})"
            else:
                yield node, self._evaluate_constant(expression, duckdb_types[expression])

    def _evaluate_constant(self, expression: str, duckdb_type: str) -> str:
        """Evaluate `expression` on the driver, and return its value as Spark SQL."""
        ((value,),) = self.driver_engine.fetch_rows(f"SELECT CAST({expression} AS TEXT)")
        literal = "NULL" if value is None else _quote_spark_literal(value)
        return f"CAST({literal} AS {to_spark_type(duckdb_type)})"

    def _infer_types(self, select: exp.Select, expressions: Sequence[str]) -> dict[str, str]:
        """Return the DuckDB type of each of `expressions`, in the scope of the tables and CTEs of `select`."""
        source_clauses = [select.args.get("from_"), *select.args.get("joins", ())]
        sources = " ".join(clause.sql(SQL_DIALECT) for clause in source_clauses if clause)
        query = f"SELECT {', '.join(expressions)} {sources}"
        scope: exp.Expr | None = select
        while scope is not None:
            if with_clause := scope.args.get("with_"):
                query = f"{with_clause.sql(SQL_DIALECT)} FROM ({query})"
            scope = scope.parent
        duckdb_types = [duckdb_type for _, duckdb_type in self.driver_engine.describe_query(query)]
        return dict(zip(expressions, duckdb_types, strict=True))


def _find_duckdb_expressions(select: exp.Select) -> list[exp.Expr]:
    """Return the outermost expressions in `select` that need DuckDB, without those in its subqueries."""

    def should_skip_children(node: exp.Expr) -> bool:
        return node is not select and (isinstance(node, exp.Query) or _needs_duckdb(node))

    return [node for node in select.walk(prune=should_skip_children) if _needs_duckdb(node)]


def _needs_duckdb(node: exp.Expr) -> bool:
    """Return whether `node` is a scalar function or cast that is not known to give the same result on Spark."""
    if isinstance(node, exp.Cast):
        may_differ = isinstance(node, exp.TryCast) or not node.is_type(exp.DataType.Type.DOUBLE, *_INTEGER_TYPES)
    else:
        is_supported = isinstance(node, _PORTABLE_FUNCTIONS + _REWRITTEN_FUNCTIONS) or _is_isfinite_call(node)
        may_differ = isinstance(node, exp.Func | exp.DPipe | exp.Like) and not is_supported
    return may_differ and not node.find(*_MULTI_ROW_NODES)


def _is_isfinite_call(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.upper() == "ISFINITE"


def _list_column_references(node: exp.Expr) -> list[str]:
    """Return the SQL of each distinct column in `node`."""
    return list(dict.fromkeys(column.sql(SQL_DIALECT) for column in node.find_all(exp.Column)))


def _replace_columns_with_arguments(node: exp.Expr, columns: Sequence[str]) -> str:
    """Return the SQL of `node` with argument names for `columns`, so that columns with equal cleaning share a UDF."""
    argument_names = {column: make_argument_name(index) for index, column in enumerate(columns)}

    def replace_column(child: exp.Expr) -> exp.Expr:
        return exp.column(argument_names[child.sql(SQL_DIALECT)]) if isinstance(child, exp.Column) else child

    return node.transform(replace_column).sql(SQL_DIALECT)


def _rewrite_node(node: exp.Expr) -> str | None:
    """Return Spark SQL with DuckDB's semantics for `node`, or None if sqlglot's translation already has them."""
    match node:
        case exp.Literal() if node.is_string:
            return _quote_spark_literal(node.name)
        case exp.Sum():
            # Adding a decimal zero widens integers, whose sum could overflow, and leaves floats unchanged.
            return f"SUM(({_to_spark_sql(node.this)}) + 0BD)"
        case exp.Div():
            return f"CAST({_to_spark_sql(node.this)} AS DOUBLE) / {_to_spark_sql(node.expression)}"
        case exp.Floor() if not isinstance(node.parent, exp.Cast):
            # Spark's FLOOR returns a 64-bit integer, which cannot represent a large double.
            operand = _to_spark_sql(node.this)
            return f"(RINT({operand}) - IF(RINT({operand}) > ({operand}), 1, 0))"
        case exp.Cast() if node.is_type(*_INTEGER_TYPES) and not isinstance(node.this, exp.Floor):
            # Spark truncates where DuckDB rounds. The operands are below 2⁵³, so a double represents them exactly.
            return f"CAST(RINT(CAST({_to_spark_sql(node.this)} AS DOUBLE)) AS {_to_spark_sql(node.to)})"
        case exp.Anonymous() if _is_isfinite_call(node):
            # Spark orders NaN above infinity, so this is false for NaN too.
            return f"(ABS({_to_spark_sql(node.expressions[0])}) < DOUBLE('Infinity'))"
        case exp.GenerateSeries():
            # The queries use only RANGE(count), with a positive count.
            return f"SEQUENCE(0L, ({_to_spark_sql(node.args['end'])}) - 1)"
    return None


def _quote_spark_literal(text: str) -> str:
    """Return Spark SQL for the string `text`, in hexadecimal if it has special characters.

    Depending on the session's configuration, Spark expands escapes and `${variables}` inside quotes.
    """
    if re.fullmatch(r"[\w .<>=-]*", text, re.ASCII):
        return f"'{text}'"
    return f"CAST(X'{text.encode().hex()}' AS STRING)"


def _zip_unnested_lists(select: exp.Select) -> None:
    """Merge the UNNEST calls of `select` into one generator. DuckDB zips their lists; Spark would cross-join them."""
    unnest_columns = [column for column in select.expressions if isinstance(column.unalias(), exp.Explode)]
    if not unnest_columns:
        return
    other_columns = [column for column in select.expressions if not isinstance(column.unalias(), exp.Explode)]
    lists = ", ".join(_to_spark_sql(column.unalias().this) for column in unnest_columns)
    aliases = ", ".join(column.alias for column in unnest_columns)
    select.set("expressions", [*other_columns, exp.var(f"INLINE(ARRAYS_ZIP({lists})) AS ({aliases})")])


def _expand_order_by_all(select: exp.Select) -> None:
    """Replace ORDER BY ALL in `select` with the ordinals of its columns, with nulls last as in DuckDB."""
    order = select.args.get("order")
    if order and order.expressions[0].this.name.upper() == "ALL":
        ordinals = [exp.Literal.number(index + 1) for index in range(len(select.expressions))]
        order.set("expressions", [exp.Ordered(this=ordinal, nulls_first=False) for ordinal in ordinals])


def _to_spark_sql(node: exp.Expr) -> str:
    return node.sql("spark")
