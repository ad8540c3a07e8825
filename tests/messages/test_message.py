import copy
import datetime
import json
import pickle

import numpy as np
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from square_ai.messages import Message, join_sentences
from square_ai.messages.interpolation import interpolate_template
from square_ai.records.message_codes import MessageRecord


class Report(MessageRecord):
    summary: Message | None = None
    notes: tuple[Message, ...] = ()
    by_level: dict[str, Message] = {}


def make_message(count):
    return Message("common.omitted_items", omitted_count=count)


@pytest.mark.parametrize(
    ("template", "value", "expected_text", "expected_argument"),
    [
        ("{x}", datetime.date(2027, 1, 8), "2027-01-08", "2027-01-08"),
        ("{x:integer}", np.int64(1234), "1,234", 1234),
        ("{x:number}", -1 / 3, "−0.333", -0.333),
        ("{x:percent}", 6 / 9, "67%", 0.67),
        ("{x:percent(1)}", np.float64(6 / 9), "66.7%", 0.667),
        ("{x:,.1f}", 1234.56, "1,234.6", 1234.6),
        ("{x:.1f}", float("inf"), "inf", None),
        ("{x:plural(# row|# rows)}", 1, "1 row", 1),
        ("{x:plural(# row|# rows)}", 2000, "2,000 rows", 2000),
        ("{x:plural(it|them)}", 0, "them", 0),
        ("{x:group}", ("F", "old"), "“F × old”", ["F", "old"]),
        ("{x:list}", [], "", []),
        ("{x:or_list(code)}", "abc", "`a`, `b` or `c`", ["a", "b", "c"]),
        ("{x:list(code, 3)}", "abcd", "`a`, `b` and 2 more", ["a", "b", {"omitted_count": 2}]),
        ("{x:commas(percent)}", [0.251, 0.5], "25%, 50%", [0.25, 0.5]),
    ],
)
def test_arguments_hold_only_what_the_text_shows(template, value, expected_text, expected_argument):
    assert interpolate_template(template, {"x": value, "unused": 1}) == (expected_text, {"x": expected_argument})


def test_formats_and_plural_branches_take_placeholders():
    template = "{count:plural({name} has # row|{name} has # rows)}, {rate:percent({decimals})}"
    arguments = {"count": 2, "name": "a", "rate": 0.5, "decimals": 1}
    assert interpolate_template(template, arguments) == ("a has 2 rows, 50.0%", arguments)


@given(st.text(alphabet="{}#|()%:x "))
def test_user_text_is_never_parsed_as_a_template(text):
    template = "{name} {count:plural({name}|{name})} {names:list}"
    assert interpolate_template(template, {"name": text, "count": 1, "names": [text]})[0] == f"{text} {text} {text}"


def test_joined_sentences_keep_their_codes():
    joined = join_sentences([make_message(1), None, join_sentences([]), make_message(2)])
    assert joined == "1 more 2 more"
    assert [match.arguments["omitted_count"] for match in joined.find_all("common.omitted_items")] == [1, 2]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda message: pickle.loads(pickle.dumps(message))])
def test_copies_keep_the_code(duplicate):
    message = duplicate(make_message(3))
    assert (message, message.code, message.arguments) == ("3 more", "common.omitted_items", {"omitted_count": 3})


def test_record_stores_codes_beside_text_and_restores_them():
    report = Report(
        summary=join_sentences([make_message(1), make_message(2)]),
        notes=("a user's text", make_message(3)),
        by_level={"low": make_message(4)},
    )
    stored = json.loads(report.model_dump_json())
    assert stored["notes"] == ["a user's text", "3 more"]
    assert stored["messages"]["notes"] == [None, {"code": "common.omitted_items", "arguments": {"omitted_count": 3}}]

    restored = Report.model_validate(stored)
    assert restored.model_dump_json() == report.model_dump_json()
    assert restored.notes[0].is_verbatim
    assert restored.summary.find_all("common.omitted_items") == ["1 more", "2 more"]


def test_stored_text_survives_a_code_that_the_catalog_lacks():
    restored = Report.model_validate({"summary": "Old words.", "messages": {"summary": {"code": "removed.entry"}}})
    assert (restored.summary, restored.summary.code) == ("Old words.", "removed.entry")


def test_record_without_codes_has_no_messages_field():
    assert "messages" not in Report(summary="a user's text").model_dump()


@pytest.mark.parametrize("codes", [[], {"absent": {"code": "a.b"}}, {"notes": [None, None]}, {"summary": {}}])
def test_codes_that_match_no_text_are_rejected(codes):
    with pytest.raises(pydantic.ValidationError):
        Report.model_validate({"summary": "a", "notes": ["b"], "messages": codes})
