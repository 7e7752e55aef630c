"""Reports, as files and in a notebook's cell."""

import html
import re
import shutil

import pytest
from support import EXAMPLE, assert_same, example

import ladder

POINT = {"preset": "sma-cross", "params": {"fast": 10, "slow": 50}}


def test_a_sweeps_page_has_code_that_repeats_it_and_replays_its_best_row(tmp_path):
    data, keywords = example(), {"preset": "sma-cross", "fee": "1bp", "metrics": "trades"}
    rows = ladder.sweep(data, **keywords, report=tmp_path / "page.html")
    assert_same(rows, ladder.sweep(data, **keywords))
    page = html.unescape((tmp_path / "page.html").read_text())
    code = dict(reversed(m) for m in re.findall(r"(ladder\.(\w+)\(data.*?\}\))", page))
    assert_same(eval(code["sweep"]), rows)
    best = ladder.sweep(data, **keywords, top=1)
    assert eval(code["replay"]).params == best.loc[0, ["fast", "slow"]].to_dict()


@pytest.mark.parametrize("call", [ladder.replay, ladder.validate])
def test_a_result_shows_the_page_that_it_writes(call, tmp_path):
    result = call(EXAMPLE, **POINT, report=tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.startswith("<!doctype html>")
    assert result.to_html() == page
    assert html.unescape(re.search('srcdoc="([^"]*)"', result._repr_html_())[1]) == page


def test_a_report_that_cannot_be_written_is_refused_and_nothing_is_lost(tmp_path):
    prices = shutil.copy(EXAMPLE, tmp_path / "prices.html")
    faults = {
        prices: "overwrite the input",
        tmp_path / "page.csv": "must end in .html",
        tmp_path / "absent/page.html": "no folder",
        True: "give it a path",
    }
    for report, words in faults.items():
        with pytest.raises(ladder.InputError, match=words):
            ladder.sweep(prices, **POINT, report=report)
    assert list(tmp_path.iterdir()) == [prices]
    assert prices.read_bytes() == EXAMPLE.read_bytes()
