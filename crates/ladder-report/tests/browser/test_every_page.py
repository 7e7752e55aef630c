"""What holds for each kind of report."""

import shlex

import pytest
from support import PHONE, REPLAY, SWEEP, VALIDATE, Tab, hover, labels, spot, tooltip

KINDS = {"sweep": (SWEEP, 3), "replay": (REPLAY, 3), "validate": (VALIDATE, 4)}
SCREENS = {"light": {}, "dark": {"color_scheme": "dark"}, "phone": PHONE}
MARKUP = "</script><b>x"
RULE = "--long 'close > close[n]' --max-bars 3"


def assert_all_numbers_are_numbers(page):
    shown = page.locator("main").inner_text()
    drawn = "".join(page.locator(".plot").evaluate_all("(all) => all.map((p) => p.innerHTML)"))
    assert not [word for word in ["NaN", "Infinity", "null"] if word in shown + drawn]


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_page_fits_its_screen_and_each_chart_is_labelled_and_gives_values(report, kind, screen):
    line, charts = KINDS[kind]
    page = report(line, **SCREENS[screen])
    assert page.locator(".run code").text_content() == f"ladder {line} --report 0.html"
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(paper) < 128) == (screen == "dark")
    assert_all_numbers_are_numbers(page)

    plots = page.locator(".plot").all()
    assert len(plots) == charts
    for at, plot in enumerate(plots):
        assert plot.locator(".label.y").text_content() and plot.locator(".tick").count() >= 4
        point = page.touchscreen.tap if screen == "phone" else page.mouse.move
        # Two taps in one place would be a double tap, which resets the zoom.
        point(*spot(plot, [0.2, 0.8][at % 2], 0.7))
        assert all(tooltip(page)[1].values())


@pytest.mark.parametrize("kind", [*KINDS, "sweep example.csv"])
def test_markup_in_the_name_of_a_file_or_a_column_shows_as_text(report, tmp_path, kind):
    # The slash in the name makes a folder.
    prices = tmp_path / MARKUP
    prices.parent.mkdir()
    prices.write_text((tmp_path / "example.csv").read_text().replace("close", MARKUP, 1))
    (tmp_path / "example.csv").write_text(prices.read_text())
    values = "2" if kind == "replay" else "2..5"
    names = shlex.join([MARKUP, "--columns", f"close={MARKUP}"])
    page = report(f"{kind} {names} {RULE} --param n={values}")

    assert page.locator("main b:not(.ramp b)").count() == 0
    assert page.get_by_text(MARKUP, exact=True).first.is_visible()
    assert MARKUP in page.locator(".run code").text_content()
    page.locator(".run summary").click()
    assert page.get_by_text(f"close={MARKUP}", exact=True).is_visible()
    assert hover(page.locator(".plot").first, 0.5, 0.5)[1]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{SWEEP} --param fast=10 --param slow=50", "the grid is one point"),
        (f"{SWEEP} --param slow=5000,6000", "No point ever opened a position"),
        (f"{SWEEP} --min-trades 5000", "No point made the minimum of 5000 closed trades"),
        (REPLAY.replace("slow=50", "slow=5000"), "The strategy never opened a position"),
        (f"{REPLAY} --end 2020-01-01T00:00", "There were no trades"),
        (f"{REPLAY} --size 900", "This run was ruined"),
        (f"{VALIDATE} --param fast=10 --param slow=50", "The grid has one point"),
        (f"{VALIDATE} --param slow=5000,6000", "The winner never traded"),
        (f"{VALIDATE} --size 900", "This run was ruined"),
        (f"{VALIDATE} --folds 1000", "needs at least 2006, and the range has 2000"),
        (f"{VALIDATE} --end 2020-01-01T00:00", "Too few bars"),
    ],
)
def test_a_run_with_little_to_show_says_why(report, line, words):
    page = report(line)
    assert words in page.locator("main").inner_text()
    for plot in page.locator(".plot").all():
        page.mouse.move(*spot(plot, 0.01, 0.5))
    assert_all_numbers_are_numbers(page)


def test_a_phone_still_has_dates_under_seven_years_of_bars(report, ladder):
    ladder("synth --bars 2500 --interval 1d --out days.csv")
    page = report(f"replay days.csv {RULE} --param n=1 --start 2020-02-01", **PHONE)
    assert labels(page.locator(".plot").last)[0] == "Time in UTC"
    assert not page.get_by_text("Drag to zoom").is_visible()


def test_prices_without_times_are_charted_by_bar(report, tmp_path):
    (tmp_path / "closes.csv").write_text("close\n" + "10\n11\n13\n12\n" * 25)
    page = report(f"replay closes.csv {RULE} --param n=1")
    assert page.locator(".label.x").last.text_content() == "Bar number"
    assert hover(page.locator(".plot").last, 0.999, 0.5)[0] == "bar 99"
    assert "no months to show" in page.locator("main").inner_text()


def test_the_watch_notices_a_message_an_error_and_a_request(browser, tmp_path):
    (tmp_path / "other.js").write_text("console.error('said'); absent()")
    (tmp_path / "page.html").write_text("<!doctype html><script src=other.js></script>")
    faults = Tab(browser, tmp_path / "page.html").close()
    assert sorted(fault.split(":")[0] for fault in faults) == ["console", "error", "load"]
