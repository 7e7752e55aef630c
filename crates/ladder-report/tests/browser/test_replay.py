"""A replay's marks, zoom, months and trades, against the command's JSON."""

import json
import math

from support import REPLAY, card, column, hover, percent, spot


def bars_in_view(page):
    equity = page.locator(".plot").nth(1)
    return [int(hover(equity, at, 0.5)[1]["Bar"].replace(",", "")) for at in [0.02, 0.98]]


def test_every_trade_is_marked_and_listed(report, ladder):
    trades = json.loads(ladder(f"{REPLAY} --format json"))["trades"]
    page = report(REPLAY)
    marks = [page.locator(f".fill.{shape}") for shape in ["long", "short", "exit"]]
    assert [mark.get_attribute("d").count("M") for mark in marks] == [
        sum(trade["side"] == "long" for trade in trades),
        sum(trade["side"] == "short" for trade in trades),
        sum(trade["reason"] != "open" for trade in trades),
    ]
    table, listed = page.locator("[data-trades]"), []
    turn = table.get_by_role("button", name="Next")
    while listed.extend(column(table, "Return")) or turn.is_enabled():
        turn.click()
    assert listed == [percent(trade["return"]) for trade in trades]


def test_a_drag_a_button_and_a_trades_number_each_zoom(report, ladder):
    page = report(REPLAY)
    price = page.locator(".plot").first
    whole = bars_in_view(page)

    page.mouse.move(*spot(price, 0.25, 0.5))
    page.mouse.down()
    page.mouse.move(*spot(price, 0.5, 0.5))
    page.mouse.up()
    first, last = bars_in_view(page)
    assert abs(first - 510) < 5 and abs(last - 990) < 5

    page.get_by_role("button", name="Show all").click()
    assert bars_in_view(page) == whole

    trade = json.loads(ladder(f"{REPLAY} --format json"))["trades"][4]
    page.get_by_role("button", name="5", exact=True).click()
    first, last = bars_in_view(page)
    assert first < trade["entry_bar"] < trade["exit_bar"] < last < first + 500


def test_each_month_is_the_change_in_equity_over_its_bars(report, ladder):
    ladder("synth --bars 500 --interval 1d --out days.csv")
    line = "replay days.csv --long 'close > open' --max-bars 2 --size 20"

    def equity(day):
        found = json.loads(ladder(f"{line} --end {day} --format json"))
        return 1 + found["metrics"]["total_return"]

    table = card(report(line), "Monthly returns")
    assert column(table, "Year") == ["2020", "2021"]
    assert column(table, "Dec") == [percent(equity("2020-12-31") / equity("2020-11-30") - 1), ""]
    years = [1 + float(text.removesuffix("%")) / 100 for text in column(table, "Total")]
    assert math.isclose(math.prod(years), equity("2021-12-31"), rel_tol=2e-4)
