"""The balance study, which trains models to test whether the balance of the training data predicts unfair output."""

from collections.abc import Callable
from importlib.util import find_spec
from numbers import Integral
from typing import Any

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.records.study_result import Study

DEFAULT_DRAW_COUNT = 200
MIN_DRAW_ROWS = 50
_MIN_DRAW_COUNT = 40


def study(
    data: Any = None,
    *,
    model: Any = None,
    seed: int = 0,
    draws: int = DEFAULT_DRAW_COUNT,
    draw_rows: int | None = None,
    jobs: int | None = None,
    on_step: Callable[[str], None] | None = None,
    **settings: Any,
) -> Study:
    """Train a model on training sets from balanced to highly skewed, and test which balance index predicts its gaps.

    `data` and the other keywords are those of `evaluate`. `model` is a scikit-learn classifier, or a function that
    returns one; only copies of it are trained. Each attribute gets `draws` training sets of `draw_rows` rows, by
    default as many rows as its groups allow. `jobs` is the number of processes, by default one per core.

    Raises `InputError` for invalid settings, unreadable data or a model that cannot be trained.
    """
    if find_spec("sklearn") is None:
        raise InputError(Message("studies_errors.scikit_learn_missing"))
    _validate_integer("seed", seed, min_value=0, max_value=2**31 - 1)
    _validate_integer("draws", draws, min_value=_MIN_DRAW_COUNT, max_value=5000)
    if draw_rows is not None:
        _validate_integer("draw_rows", draw_rows, min_value=MIN_DRAW_ROWS, max_value=1_000_000)
    if jobs is not None:
        _validate_integer("jobs", jobs, min_value=1, max_value=1024)

    from square_ai.evaluator import find_settings_issues
    from square_ai.settings import load_request
    from square_ai.studies.study_runner import StudyOptions, run_study

    request = load_request(data, settings, find_settings_issues)
    options = StudyOptions(seed=int(seed), draw_count=int(draws), draw_rows=draw_rows, job_count=jobs)
    return run_study(request, model, options, on_progress=on_step or (lambda step: None))


def _validate_integer(parameter: str, value: Any, *, min_value: int, max_value: int) -> None:
    """Raise `InputError` unless `value` is an integer, not a Boolean, from `min_value` to `max_value`."""
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if not (is_integer and min_value <= value <= max_value):
        raise InputError(
            Message(
                "studies_errors.integer_out_of_range",
                parameter=parameter,
                min_value=min_value,
                max_value=max_value,
                value=repr(value),
            )
        )
