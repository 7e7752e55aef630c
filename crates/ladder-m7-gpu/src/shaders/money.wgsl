// A point's figures in f32, each with what `estimate.rs` needs to bound its error.
//
// A position's equity is in proportion to its "base", `side · price + offset`. A bar's return is
// then `side · change / base`, with the change from the host's f64. While flat, `side` is 0 and
// the base is 1, so every bar takes the same few instructions.
//
// A running sum's bound allows one rounding for each term. So a term that is itself a sum is `opaque`,
// or a compiler could add its parts one by one.

// The figures to work out: for the Sharpe ratio, for the Sortino ratio as well, for equity, for its
// drawdown as well, and for each trade's own result.
override RETURNS = true;
override DOWNSIDE = true;
override EQUITY = true;
override DRAWDOWN = true;
override RESULTS = true;

// A base that is this many times smaller than its terms has lost too many digits.
const MAX_CONDITIONING = 1e4;
// The reference takes a move within the tie rule as none. As a share of price, this much of a
// rounded term covers that.
const TIE_SHARE = 4e-6;
// Equity that is e^30 times under its peak has a drawdown of 1.
const DEEPEST = 30.0;

struct Account {
    entry: Price,
    // 1 for a long, −1 for a short and 0 while flat.
    side: f32,
    offset: f32,
    // The size of the terms that made `offset`.
    reach: f32,
    // The base at the entry, at the last close, its least at any price between, and its most at a close.
    stake: f32,
    base: f32,
    least: f32,
    most: f32,
    // The base at which equity is back at its earlier peak.
    peak: f32,
    // The log of equity over its peak, as of the last exit.
    depth: f32,
    // The least that equity has been of its peak.
    trough: f32,
}

var<private> account: Account;
var<private> fee: f32;
var<private> slippage: f32;
var<private> word_sum: f32;
// On a bar with fills: the last price less the close, the size of that one's terms, the bar's
// return so far, and the size of the return's terms.
var<private> mark: f32;
var<private> mark_gross: f32;
var<private> bar_return: f32;
var<private> bar_gross: f32;

fn go_flat() {
    account.side = 0.0;
    account.offset = 1.0;
    account.base = 1.0;
    account.peak = 1.0;
    account.most = 0.0;
}

// Takes in the base at the bar's worst price, whether or not the position lived through that. The CPU
// settles a point that comes near ruin there.
fn meet_worst(now: Summary) {
    account.least = min(account.least, account.side * select(now.highest, now.lowest, account.side > 0.0) + account.offset);
}

// Ends a bar whose return is known.
fn close_bar(its_return: f32, now: Summary) {
    if RETURNS {
        word_sum += its_return;
        tally.squares += its_return * its_return;
    }
    if DOWNSIDE {
        tally.down_squares += min(its_return, 0.0) * its_return;
    }
    account.base = account.side * now.close + account.offset;
    meet_worst(now);
    if DRAWDOWN {
        account.most = max(account.most, account.base);
        account.trough = min(account.trough, account.base / max(account.most, account.peak));
    }
}

fn quiet_bar(now: Summary) {
    close_bar(account.side * now.change / account.base, now);
}

fn begin_busy_bar(now: Summary) {
    mark = -now.change;
    mark_gross = abs(now.change);
    bar_return = 0.0;
    bar_gross = 0.0;
}

// Holds the position on to the price that is `reached` above the close.
fn earn(reached: f32, gross: f32) {
    let own = account.side * (reached - mark) / account.base;
    let own_gross = (gross + mark_gross) / abs(account.base);
    bar_gross = (bar_gross + own_gross) * (1.0 + abs(own)) * (1.0 + abs(bar_return));
    bar_return += own + bar_return * own;
}

fn end_busy_bar(now: Summary) {
    if account.side != 0.0 {
        if RETURNS {
            earn(0.0, 0.0);
        }
    } else if DRAWDOWN {
        account.depth = min(account.depth, 0.0);
        account.trough = min(account.trough, exp(max(account.depth, -DEEPEST)));
    }
    tally.gross_squares += bar_gross * bar_gross;
    close_bar(opaque(bar_return), now);
}

// The share of price that a fill loses to costs. `way` is 1 for a buy, and −1 for a sale.
fn cost(way: f32) -> f32 {
    return fee + slippage + way * fee * slippage;
}

fn open_account(side: f32, fill: Price, size: Value, close: Price) {
    let paid = fill.near * (1.0 + side * slippage);
    let is_whole = is_exact(size) & all(size.bits == ONE);
    account.entry = fill;
    account.side = side;
    account.stake = paid * (1.0 + fee) / size.near;
    account.offset = account.stake - side * paid * (1.0 + side * fee);
    account.reach = (account.stake + 2.0 * paid) * (1.0 + slippage) / (1.0 - slippage);
    if is_whole & (side > 0.0) {
        account.offset = 0.0;
        account.reach = 0.0;
    }
    account.base = account.stake;
    account.least = account.stake;
    if DRAWDOWN {
        account.most = 0.0;
        account.peak = account.stake * exp(clamp(-account.depth, -DEEPEST, DEEPEST));
    }
    let costs = cost(side) * fill.near;
    let gap = between(fill, close);
    mark = gap + side * costs;
    mark_gross = abs(gap) + (fee + slippage + TIE_SHARE) * fill.near;
}

// `ln(1 + x)` to a few roundings of itself, which the built-in `log` is not near 1.
fn log_growth(x: f32) -> f32 {
    let z = x / (2.0 + x);
    let w = z * z;
    return 2.0 * z * (1.0 + w * (1.0 / 3.0 + w * (0.2 + w * (1.0 / 7.0))));
}

// Leaves at `anchor + beyond`. A position that is still open at the end is valued, and not `closed`.
fn close_account(anchor: Price, beyond: f32, close: Price, closed: bool) {
    let side = account.side;
    let entry = account.entry;
    let left_at = anchor.near + beyond;
    let costs = select(0.0, cost(-side) * left_at, closed);
    let gross = abs(beyond) + (fee + slippage + TIE_SHARE) * (anchor.near + abs(beyond));
    if RETURNS {
        let gap = between(anchor, close);
        earn(gap + beyond - side * costs, abs(gap) + gross);
    }

    let last_base = side * left_at - costs + account.offset;
    let least = min(account.least, last_base);
    let reach = account.reach + gross;
    in_doubt = in_doubt | !(least * MAX_CONDITIONING > reach);
    let conditioning = reach / max(least, TINY);
    tally.conditioning = max(tally.conditioning, conditioning);

    if EQUITY | RESULTS {
        let moved = between(anchor, entry);
        let trade_gross = abs(moved) + gross + (fee + slippage) * entry.near;
        let trade_return = (side * (moved + beyond) - costs - cost(side) * entry.near) / account.stake;
        let error = 12.0 * EPSILON * (trade_gross / account.stake + abs(trade_return) / (1.0 - slippage));
        if EQUITY {
            compound(trade_return, error, last_base, EPSILON * (8.0 + 8.0 * conditioning));
        }
        if RESULTS & closed {
            let paid = entry.near * (1.0 + side * slippage);
            let share = (side * (moved + beyond) - slippage * (left_at + entry.near)) / paid;
            tally.moves += opaque(share - 2.0 * fee);
            let terms = trade_gross / paid + abs(share) / (1.0 - slippage) + fee;
            tally.moves_error += EPSILON * (12.0 * terms + abs(tally.moves));
            // Without costs, leaving at the entry price is exactly no gain.
            if (fee + slippage > 0.0) | (beyond != 0.0) | any(anchor.bits != entry.bits) {
                tally.wins += u32(trade_return > error);
                tally.unsure_wins += u32(abs(trade_return) <= error);
                tally.gains += max(trade_return, 0.0);
                tally.losses += max(-trade_return, 0.0);
                tally.results_error += error + EPSILON * max(tally.gains, tally.losses);
            }
        }
    }
    go_flat();
}

// Takes a trade's return into equity. `base_error` is relative.
fn compound(trade_return: f32, error: f32, last_base: f32, base_error: f32) {
    var growth = opaque(log_growth(trade_return));
    var growth_error = 1.4 * error;
    if abs(trade_return) > 0.25 {
        growth = log(opaque(max(last_base, TINY) / account.stake));
        growth_error = 3.0 * base_error;
    }
    tally.log_equity += growth;
    tally.log_error += growth_error + EPSILON * (8.0 * abs(growth) + abs(tally.log_equity));
    if DRAWDOWN {
        account.depth += growth;
        tally.depth_error += EPSILON * abs(account.depth);
        if account.most > 0.0 {
            account.depth = min(account.depth, log(opaque(max(last_base, TINY) / account.most)));
        }
    }
}
