"""The audited data sets, with every row accounted for."""

from square_ai.messages import Message
from square_ai.records.message_codes import MessageRecord
from square_ai.settings import FrozenModel


class BinaryClasses(FrozenModel):
    """The two classes of a binary task, as they are written in the data."""

    positive: str
    negative: str
    favorable: str | None = None


class GroupRowCounts(FrozenModel):
    """The row counts of one group. `no_label` and `no_prediction` are null for a group under `min_group`."""

    attribute: str
    group: str | None
    """Null for the rows whose group is unknown."""
    filtered_out: int
    """The number of rows that `where` excluded."""
    used: int
    no_label: int | None
    no_prediction: int | None


class DatasetInfo(MessageRecord):
    """The identity and the row counts of one data set."""

    dataset: str
    path: str | None
    """As written in the settings; null for an in-memory table."""
    sha256: str | None
    predictions_sha256: str | None = None
    has_model_outputs: bool = False
    """True if the audit computed the predictions or scores by calling the model, and did not read them."""
    columns: int
    """The number of columns."""
    rows_read: int
    rows_used: int
    rows_undecided: int = 0
    """The number of excluded rows for which `where` was neither true nor false."""
    repeated_ids: int = 0
    """The number of used rows whose `id` occurs in a previous row."""
    repeated_subjects: int = 0
    """With `subject_id`, the number of used rows whose person has a previous row."""
    no_label: int | None = None
    """The number of used rows without a label. Null, like `no_prediction`, if there is no such column."""
    no_prediction: int | None = None
    set_aside: int = 0
    """The number of suppressed rows, which are used but enter no outcome figure, because subtraction would disclose
    their outcomes.
    """
    accounts: tuple[GroupRowCounts, ...] = ()
    notices: tuple[Message, ...] = ()
