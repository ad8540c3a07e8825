"""Materializing a text file does not change its values."""

import pytest

from square_ai.data.preprocessing import materialization


@pytest.mark.parametrize("spill_threshold_bytes", [0, 10**9])
def test_uncastable_cells_after_type_sample_are_counted(read, monkeypatch, spill_threshold_bytes):
    monkeypatch.setattr(materialization, "_SPILL_THRESHOLD_BYTES", spill_threshold_bytes)
    content = "g,y,s,note\n" + "1,1,0.75,x\n2,0,0.25,x\n" * 600 + "1,1, 0.5 ,x\n1,1,high,x\n"
    result = read(content, label="y", score="s", sensitive="g", options={"where": "g < 3"}, profile=True)
    assert result.score_histogram == [(0.25, 0, 600), (0.5, 1, 0), (0.75, 600, 0)]
    assert (result.dataset_info.columns, result.columns["s"].invalid) == (4, 1)
