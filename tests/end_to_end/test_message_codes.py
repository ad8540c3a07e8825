"""Every sentence that an audit generates comes from the catalog."""

from pathlib import Path

from pydantic import BaseModel
from support.report_scenarios import audit_all_sections

from square_ai.messages import Message

MAP_DIRECTORY = Path(__file__).parents[2] / "standards_map"


def iter_messages(value):
    """Yield every message in `value`, a record or a container, including those in other messages' arguments."""
    if isinstance(value, Message):
        yield value
        yield from iter_messages(value.arguments)
    elif isinstance(value, BaseModel | dict):
        for item in dict(value).values():
            yield from iter_messages(item)
    elif isinstance(value, tuple | list):
        for item in value:
            yield from iter_messages(item)


def test_only_text_from_the_data_the_settings_or_the_standards_maps_has_no_code(tmp_path):
    evaluation = audit_all_sections(tmp_path)
    messages = list(iter_messages(evaluation))
    assert len({message.code for message in messages}) > 100
    map_texts = [path.read_text(encoding="utf-8") for path in MAP_DIRECTORY.rglob("*.yaml")]
    group_names = [account.group for account in evaluation.inputs[0].accounts if account.group]
    source_text = " ".join(" ".join([evaluation.settings.model_dump_json(), *group_names, *map_texts]).split())
    assert {message for message in messages if message.is_verbatim and message not in source_text} == set()
