"""The steps from a page to a decision, as a user takes them."""

import json
from datetime import date, timedelta

import pytest
from support import REPLAY, SWEEP, VALIDATE, await_charts, card, column, hover, percent, spot

RULES = "example.csv --long 'close > sma(close, a)' --exit-long 'close < sma(close, b)'"
GRID = f"sweep {RULES} --stop-loss c --param a=10..40:10 --param b=5,15,25 --param c=0.1%,0.7%"
STOPPED = (
    "replay example.csv --long 'close > sma(close, 30) and rsi(close, 5) < 50' "
    "--trail 0.3% --take-profit 0.5%"
)
ROTATION = "stocks --weight 'if(rank(roc(close, 60)) <= k, 1 / k, 0)' --rebalance 'ends(1mo)'"
STOCKS = "synth --symbols 4 --bars 900 --interval 1d --volatility 1.5% --out stocks"
NARROW = {"viewport": {"width": 390, "height": 800}}


def tiles(part):
    names, values = (part.locator(own).all_text_contents() for own in ["dt", "dd:not(.aside)"])
    return dict(zip(names, values, strict=True))


def test_a_chosen_cell_has_its_best_points_parameters_figures_and_command(report, ladder):
    rows = json.loads(ladder(f"{GRID} --rank sharpe --format json"))["rows"]
    best = next(row for row in rows if (row["params"]["a"], row["params"]["b"]) == (40, 5))
    page = report(GRID)
    page.mouse.click(*spot(page.locator(".plot").first, 0.95, 0.05))
    chosen = page.locator(".chosen")
    assert chosen.locator("h3").text_content() == f"a = 40, b = 5, c = {best['params']['c']:.1%}"
    assert tiles(chosen)["Total return"] == percent(best["total_return"])
    command = chosen.locator("code").text_content().removeprefix("ladder ")
    assert json.loads(ladder(f"{command} --format json"))["params"] == best["params"]


def test_the_keyboard_reaches_and_reads_each_cell(report):
    page = report(f"sweep {RULES} --param a=10..40:10 --param b=5,15,25")
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("() => !!document.activeElement.closest('.plot')"):
            break
    heading = page.locator(".chosen[role=status] h3")
    for keys, wanted in [
        (["Left"] * 3 + ["Down"] * 2, "a = 10, b = 5"),
        (["Right"], "a = 20, b = 5"),
        (["Up"] * 3, "a = 20, b = 25"),
    ]:
        for key in keys:
            page.keyboard.press(f"Arrow{key}")
        assert heading.text_content() == wanted


def test_a_losing_trade_is_marked_among_candles_indicators_and_stops(report, ladder):
    trades = json.loads(ladder(f"{STOPPED} --format json"))["trades"]
    number, lost = min(enumerate(trades, 1), key=lambda own: own[1]["return"])
    page = report(STOPPED)
    price = page.locator(".plot").first
    assert price.locator(".candle").count() == price.locator(".held").count() == 0
    table = page.locator("[data-trades]")
    table.get_by_role("button", name="Return").click()
    if column(table, "Return")[0] != percent(lost["return"]):
        table.get_by_role("button", name="Return").click()
    table.get_by_role("button", name=str(number), exact=True).click()
    assert percent(lost["return"]) in page.locator(".chosen-trade").text_content()
    assert table.locator("[aria-current=true]").count() == price.locator(".held").count() == 1
    for mark in [".candle", ".line.stop", ".line.target", ".line.indicator0"]:
        assert price.locator(mark).first.get_attribute("d"), mark
    values = hover(price, 0.5, 0.5)[1]
    assert {"Open", "High", "Low", "Stop", "sma(close, 30)", "rsi(close, 5)"} <= set(values)
    assert values["Target"] == f"{1.005 * lost['entry_price']:,.1f}"


def test_each_label_of_the_time_axis_is_its_bars_date(report, tmp_path):
    days = [date(2024, 3, 4) + timedelta(at) for at in range(26) if at % 7 < 5]
    rows = [f"{day},{100 + at % 3}" for at, day in enumerate(days)]
    (tmp_path / "days.csv").write_text("\n".join(["date,close", *rows]))
    page = report("replay days.csv --long 'close > 100' --max-bars 1 --tz UTC")
    plot = page.locator(".plot").last
    assert "UTC" in plot.locator(".label").first.text_content()
    ticks = plot.locator("text").filter(has_text=" Mar").all()
    ticks = [tick for tick in ticks if len(tick.text_content()) <= 6]
    assert len(ticks) > 3
    _, y = spot(plot, 0.5, 0.5)
    for tick in ticks:
        page.mouse.move(plot.bounding_box()["x"] + float(tick.get_attribute("x")), y)
        shown = page.locator(".tooltip strong").text_content()
        assert shown.startswith(f"2024-03-{int(tick.text_content().split()[0]):02}")


def test_a_validation_opens_with_its_verdict_and_has_buy_and_hold_out_of_sample(report, ladder):
    found = json.loads(ladder(f"{VALIDATE} --format json"))
    page = report(VALIDATE)
    assert found["verdict"]["sentence"] in page.locator(".card").first.text_content()
    held = percent(found["walk_forward"]["buy_and_hold"]["total_return"])
    assert held in card(page, "Out of sample").first.text_content()


def test_each_of_several_files_leads_to_its_charts_and_shows_buy_and_hold(report, ladder):
    ladder(STOCKS)
    page = report("sweep stocks --preset sma-cross")
    table = page.locator("table").first
    assert any("hold" in text for text in table.locator("th").all_text_contents())
    link = table.get_by_role("link").last
    link.click()
    await_charts(page)
    part = page.locator("details[open]").filter(has_text=link.text_content()).last
    assert part.locator(".plot").first.is_visible()
    assert abs(part.bounding_box()["y"]) < 100


@pytest.mark.parametrize(
    "line",
    [SWEEP, REPLAY, VALIDATE, f"replay {ROTATION} --param k=2", f"sweep {ROTATION} --param k=1..3"],
)
def test_on_a_phone_rows_keep_their_labels_and_no_figure_is_cut(report, ladder, line):
    ladder(STOCKS)
    page = report(line, **NARROW)
    is_cut = "(all) => all.filter((own) => own.scrollWidth > own.clientWidth + 1).length"
    assert page.locator("dd, td, html").evaluate_all(is_cut) == 0
    moves = """(all) => all.map((box) => {
        const label = box.querySelector("tbody tr > :first-child");
        const before = label.getBoundingClientRect().left;
        box.scrollLeft = 9999;
        return [box.scrollLeft, label.getBoundingClientRect().left - before];
    })"""
    moved = page.locator(":has(> table tbody tr)").evaluate_all(moves)
    assert any(scrolled for scrolled, _ in moved) and all(abs(by) < 2 for _, by in moved)


def test_a_page_that_shows_pnl_pp_explains_it(report):
    for line in [SWEEP, REPLAY]:
        assert "percentage points" in report(line).locator("body").inner_text()
