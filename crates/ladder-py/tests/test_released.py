"""The names, arguments and keywords of the first release, which every later one keeps."""

import inspect

import pytest

import ladder
from ladder._keywords import OF_CALL

SIGNATURES = {
    "sweep": "data *client *report **keywords",
    "replay": "data *report **keywords",
    "validate": "data *report **keywords",
    "read": "data **keywords",
    "devices": "",
    "Study": "data *cache_mb **keywords",
    "Study.evaluate": "self points",
    "Study.replay": "self point *report",
    "Study.sweep": "self *client *report **keywords",
    "Study.validate": "self *report **keywords",
}
MEMBERS = {
    "Study": "cached_mb",
    "Replay": "notes strategy params metrics trades equity to_html",
    "Validation": "notes strategy verdicts winner plateau folds out_of_sample equity "
    "deflated_sharpe pbo delay break_even_fee to_dict to_html",
}
READING = (
    "progress columns date_order decimal file_tz symbol adjusted skip_bad_rows holes resample tz "
)
STRATEGY = (
    "progress engine threads preset strategy params let long short exit_long exit_short where fill "
    "stop_loss take_profit trail max_bars flat_at close_at_end fee slippage size start end "
    "bars_per_year "
)
ROWS = "sample seed shard rank top min_trades metrics "
FOLDS, GPU = "folds train anchored ", "device f32_metrics "
KEYWORDS = {
    "read": READING,
    "replay": READING + STRATEGY,
    "sweep": READING + STRATEGY + ROWS + GPU,
    "validate": READING + STRATEGY + ROWS + FOLDS,
    "Study": READING + STRATEGY + ROWS + FOLDS + GPU,
    "Study.sweep": STRATEGY + ROWS + GPU,
    "Study.validate": STRATEGY + ROWS + FOLDS,
}


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_call_keeps_its_arguments_and_needs_no_new_one(name):
    first, _, method = name.partition(".")
    call = getattr(getattr(ladder, first), method) if method else getattr(ladder, first)
    marks = {inspect.Parameter.KEYWORD_ONLY: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    now = {marks.get(p.kind, "") + p.name: p for p in inspect.signature(call).parameters.values()}
    released = SIGNATURES[name].split()
    assert [word for word in now if word in released] == released
    assert all(p.default is not p.empty for word, p in now.items() if word not in released)


def test_every_keyword_member_and_exception_is_still_there():
    for call, keywords in KEYWORDS.items():
        assert set(keywords.split()) <= OF_CALL[call], call
    for name, members in MEMBERS.items():
        assert set(members.split()) <= set(dir(getattr(ladder, name))), name
    for error, base in [(ladder.InputError, ValueError), (ladder.RunError, RuntimeError)]:
        assert issubclass(error, base) and issubclass(error, ladder.LadderError)
    assert issubclass(ladder.Note, UserWarning)
