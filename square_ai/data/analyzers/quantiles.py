"""Exact quantiles in bounded memory. An engine's built-in function holds every number and cannot spill to disk."""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from math import ceil
from typing import NamedTuple

from square_ai.data.backends.protocol import Engine

_BUCKET_ID_SQL = (
    "CAST(LN(ABS(numeric_value) + 1e-300) * 512 + 400000 AS INT) * CASE WHEN numeric_value < 0 THEN -1 ELSE 1 END"
)
"""Increases with the number, in relative steps of 0.2% at any magnitude."""


class _Bucket(NamedTuple):
    bucket_id: int
    minimum: float
    maximum: float
    row_count: int


class _BucketRank(NamedTuple):
    bucket_id: int
    rank: int
    """The 1-based rank of a number within that bucket."""


class QuantileCalculator:
    """Order statistics of the non-null numbers in the `column` of `relation`.

    One pass counts the numbers in narrow buckets. A second sorts only the buckets that contain a quantile.
    """

    def __init__(self, engine: Engine, column: str, relation: str) -> None:
        self._engine = engine
        numbers = f"(SELECT {column} AS numeric_value FROM {relation})"
        self._relation = f"(SELECT numeric_value, {_BUCKET_ID_SQL} AS bucket_id FROM {numbers})"

    def find_distinct_values(self, max_count: int) -> list[float] | None:
        """Return the distinct numbers in ascending order, or None if there are more than `max_count`."""
        values = sorted({edge for bucket in self._buckets for edge in (bucket.minimum, bucket.maximum)})
        # A bucket whose edges differ may hold further values between them.
        if len(self._buckets) < len(values) <= max_count:
            query = f"""
                SELECT DISTINCT numeric_value FROM {self._relation}
                WHERE numeric_value IS NOT NULL LIMIT {max_count + 1}"""
            values = sorted(value for (value,) in self._engine.fetch_rows(query))
        return values if len(values) <= max_count else None

    def compute_quantiles(self, probabilities: Sequence[Fraction]) -> list[float]:
        """Return, for each of `probabilities`, the smallest number with at least that share of all at or below it.

        The result is empty if there are no numbers.
        """
        if not self._buckets:
            return []
        cumulative_counts = [0, *accumulate(bucket.row_count for bucket in self._buckets)]
        ranks = [max(1, ceil(probability * cumulative_counts[-1])) for probability in probabilities]
        values_by_rank: dict[int, float] = {}
        interior_ranks: dict[int, _BucketRank] = {}
        for rank in ranks:
            bucket_index = bisect_left(cumulative_counts, rank) - 1
            bucket, rank_in_bucket = self._buckets[bucket_index], rank - cumulative_counts[bucket_index]
            if rank_in_bucket == 1:
                values_by_rank[rank] = bucket.minimum
            elif rank_in_bucket == bucket.row_count or bucket.minimum == bucket.maximum:
                values_by_rank[rank] = bucket.maximum
            else:
                interior_ranks[rank] = _BucketRank(bucket.bucket_id, rank_in_bucket)
        if interior_ranks:
            interior_values = self._fetch_values(list(interior_ranks.values()))
            values_by_rank.update(zip(interior_ranks, interior_values, strict=True))
        return [values_by_rank[rank] for rank in ranks]

    @cached_property
    def _buckets(self) -> list[_Bucket]:
        """The nonempty buckets, in ascending order."""
        query = f"""
            SELECT bucket_id, MIN(numeric_value), MAX(numeric_value), COUNT(*)
            FROM {self._relation} GROUP BY bucket_id"""
        buckets = [_Bucket(*row) for row in self._engine.fetch_rows(query)]
        return sorted(bucket for bucket in buckets if bucket.bucket_id is not None)

    def _fetch_values(self, bucket_ranks: Sequence[_BucketRank]) -> tuple[float, ...]:
        """Return the number at each of `bucket_ranks`, in one pass."""
        bucket_ids = ", ".join(str(bucket_id) for bucket_id, _ in bucket_ranks)
        value_counts = f"""
            SELECT bucket_id, numeric_value, COUNT(*) AS row_count FROM {self._relation}
            WHERE bucket_id IN ({bucket_ids}) GROUP BY bucket_id, numeric_value"""
        ranked_values = f"""
            SELECT bucket_id, numeric_value,
                SUM(row_count) OVER (PARTITION BY bucket_id ORDER BY numeric_value) AS max_rank
            FROM ({value_counts})"""
        select_list = ", ".join(
            f"MIN(CASE WHEN bucket_id = {bucket_id} AND max_rank >= {rank} THEN numeric_value END)"
            for bucket_id, rank in bucket_ranks
        )
        return self._engine.fetch_rows(f"SELECT {select_list} FROM ({ranked_values})")[0]
