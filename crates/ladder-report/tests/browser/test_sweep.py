"""A sweep's map and rows, against the rows that the command prints."""

import json
import statistics

from support import SWEEP, await_charts, card, column, hover, labels, percent

GRID = (
    "sweep example.csv --long 'close > sma(close, a)' --exit-long 'close < sma(close, b)' "
    "--max-bars c --param a=10..40:10 --param b=5,15,25 --param c=2..10:2"
)


def test_changing_the_axes_the_metric_or_the_reduction_redraws_the_map(report, ladder):
    rows = json.loads(ladder(f"{GRID} --format json"))["rows"]
    page = report(GRID)
    plot = page.locator(".plot").first
    pictures = set()

    def check(axes, cells, corner, metric, name, best, text):
        assert labels(plot) == axes
        canvas = plot.locator("canvas")
        assert canvas.evaluate("(canvas) => [canvas.width, canvas.height]") == cells
        picture = canvas.evaluate("(canvas) => canvas.toDataURL()")
        assert picture not in pictures
        pictures.add(picture)
        values = [row[metric] for row in rows if corner.items() <= row["params"].items()]
        assert hover(plot, 0.95, 0.05) == (
            ", ".join(f"{axis} = {corner[axis]}" for axis in axes),
            {
                f"{name}, best": text(best(values)),
                f"{name}, median": text(statistics.median(values)),
                "Points": str(len(values)),
            },
        )

    sharpe = ("sharpe", "Sharpe ratio", max, "{:.2f}".format)
    drawdown = ("max_drawdown", "Max drawdown", min, percent)
    check(["a", "b"], [4, 3], {"a": 40, "b": 5}, *sharpe)
    page.select_option("[name=x]", label="c")
    check(["c", "b"], [5, 3], {"c": 10, "b": 5}, *sharpe)
    page.select_option("[name=y]", label="c")
    check(["b", "c"], [3, 5], {"b": 25, "c": 2}, *sharpe)
    page.select_option("[name=metric]", label="Max drawdown")
    check(["b", "c"], [3, 5], {"b": 25, "c": 2}, *drawdown)
    page.select_option("[name=median]", label="the median")
    check(["b", "c"], [3, 5], {"b": 25, "c": 2}, *drawdown)

    page.select_option("[name=y]", label="(the metric, as a line)")
    assert labels(plot) == ["b", "Max drawdown (%)"]
    assert (plot.locator("canvas").count(), plot.locator(".line").count()) == (0, 2)


def test_the_brightest_cell_is_the_best_point_even_where_lower_is_better(report, ladder):
    for rank in ["sharpe", "max_drawdown"]:
        line = f"{GRID} --rank {rank}"
        best = json.loads(ladder(f"{line} --format json"))["rows"][0]["params"]
        x, y = [10, 20, 30, 40].index(best["a"]), [25, 15, 5].index(best["b"])
        pixel = f"(canvas) => [...canvas.getContext('2d').getImageData({x}, {y}, 1, 1).data]"
        assert report(line).locator("canvas").evaluate(pixel) == [253, 231, 37, 255]


def test_a_crowded_axis_has_ticks_at_round_values(report):
    plot = report(f"{SWEEP} --param fast=2..101 --param slow=150,160").locator(".plot").first
    ticks = plot.locator(".tick[text-anchor=middle]").all_text_contents()
    assert ticks == [str(value) for value in range(5, 101, 5)]


def test_one_parameter_is_a_line(report, ladder):
    line = f"{SWEEP} --param slow=100"
    last = json.loads(ladder(f"{line} --format json"))["rows"][-1]
    plot = report(line).locator(".plot").first
    assert labels(plot) == ["fast", "Sharpe ratio (annualised)"]
    title, values = hover(plot, 0.99, 0.5)
    assert title == f"fast = {last['params']['fast']}"
    assert values["Total return"] == percent(last["total_return"])


def test_a_heading_sorts_the_best_rows_as_numbers_either_way(report):
    table = card(report(SWEEP), "Best rows")
    trades = [int(text) for text in column(table, "Trades")]
    assert min(trades) < 10 < max(trades)
    for falls in [True, False]:
        table.get_by_role("button", name="Trades").click()
        assert [int(text) for text in column(table, "Trades")] == sorted(trades, reverse=falls)


def test_a_second_files_charts_are_drawn_when_it_is_opened(report, ladder):
    ladder("synth --bars 900 --out other.csv")
    page = report(SWEEP.replace("example.csv", "example.csv other.csv"))
    second = page.locator(".file").last
    second.locator("summary").click()
    await_charts(page)
    assert labels(second.locator(".plot").first) == ["fast", "slow"]
