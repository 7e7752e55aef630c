"""A validation's page, against the command's JSON."""

import json

from support import VALIDATE, card, column, hover


def test_the_verdicts_come_first_and_then_the_curve_the_folds_and_the_ranks(report, ladder):
    found = json.loads(ladder(f"{VALIDATE} --format json"))
    page = report(VALIDATE)
    starts = ["Is the winner luck?", "Out of sample", "Each fold", "In-sample against"]
    headings = page.locator("h2").all_text_contents()
    assert all(heading.startswith(start) for start, heading in zip(starts, headings, strict=False))

    *older, shuffle = found["verdicts"].values()
    verdicts, first = [shuffle, *older], found["verdict"]
    assert (
        page.locator(".verdict").text_content() == f"{first['grade'].title()} {first['sentence']}"
    )
    assert page.locator(".verdicts p").all_text_contents() == [v["sentence"] for v in verdicts]
    assert page.locator("li .grade").all_text_contents() == [v["grade"].title() for v in verdicts]

    walk = found["walk_forward"]
    folds = card(page, "Each fold's choice")
    assert column(folds, "slow") == [str(fold["params"]["slow"]) for fold in walk["folds"]]
    assert column(folds, "Sharpe ratio in") == [
        f"{fold['in_sample']['sharpe']:.2f}" for fold in walk["folds"]
    ]

    # The last few bars share a pixel.
    for _ in range(4):
        page.get_by_role("button", name="Zoom in").click()
    later = page.get_by_role("button", name="Later")
    while later.is_enabled():
        later.click()
    _, values = hover(page.locator(".plot").first, 0.998, 0.5)
    assert (values["Fold"], values["Bar"]) == ("12", "1,999")
    equity = 1 + walk["out_of_sample"]["total_return"]
    assert abs(float(values["Out of sample, equity"]) - equity) < 1e-4


def test_the_worse_half_of_the_histogram_is_the_probability_of_overfitting(report, ladder):
    line = VALIDATE.removesuffix("--fee 0.05%")
    pbo = json.loads(ladder(f"{line} --format json"))["pbo"]
    plot = report(line).locator("[data-histogram] .plot")
    splits = [hover(plot, (0.045 + at / 20) / 1.04, 0.5)[1]["Splits"] for at in range(10)]
    assert sum(int(text.replace(",", "")) for text in splits) == round(12_870 * pbo) > 0
