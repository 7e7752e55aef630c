// A point's counts and sums. A walk adds up its own, which keeps them in registers and their
// roundings small, and then adds those to the point's fields.

struct Tally {
    trades: u32,
    // `EVER_HELD` says that a position was held at all.
    held_bars: u32,
    ambiguous: u32,
    wins: u32,
    unsure_wins: u32,
    conditioning: f32,
    sum: f32,
    sum_drift: f32,
    squares: f32,
    gross_squares: f32,
    down_squares: f32,
    log_equity: f32,
    log_error: f32,
    depth_error: f32,
    moves: f32,
    moves_error: f32,
    gains: f32,
    losses: f32,
    results_error: f32,
}

var<private> tally: Tally;

fn figure(at: u32) -> f32 {
    return bitcast<f32>(fields[field(at)]);
}

// Returns the size of the new sum, which bounds its rounding.
fn accrue(at: u32, amount: f32) -> f32 {
    let sum = figure(at) + opaque(amount);
    fields[field(at)] = bitcast<u32>(sum);
    return abs(sum);
}

fn keep_tally() {
    fields[field(FIELD_TRADES)] += tally.trades;
    fields[field(FIELD_HELD_BARS)] = (fields[field(FIELD_HELD_BARS)] + (tally.held_bars & ~EVER_HELD)) | (tally.held_bars & EVER_HELD);
    fields[field(FIELD_CONDITIONING)] = bitcast<u32>(max(figure(FIELD_CONDITIONING), tally.conditioning));
    if STOPS {
        fields[field(FIELD_AMBIGUOUS)] += tally.ambiguous;
    }
    if RETURNS {
        accrue(FIELD_SUM_DRIFT, tally.sum_drift + accrue(FIELD_SUM, tally.sum));
        accrue(FIELD_SQUARES, tally.squares);
        accrue(FIELD_GROSS_SQUARES, tally.gross_squares);
    }
    if DOWNSIDE {
        accrue(FIELD_DOWN_SQUARES, tally.down_squares);
    }
    if EQUITY {
        accrue(FIELD_LOG_ERROR, tally.log_error + EPSILON * accrue(FIELD_LOG_EQUITY, tally.log_equity));
    }
    if DRAWDOWN {
        fields[field(FIELD_TROUGH)] = bitcast<u32>(account.trough);
        accrue(FIELD_DEPTH_ERROR, tally.depth_error);
    }
    if RESULTS {
        fields[field(FIELD_WINS)] += tally.wins;
        fields[field(FIELD_UNSURE_WINS)] += tally.unsure_wins;
        accrue(FIELD_MOVES_ERROR, tally.moves_error + EPSILON * accrue(FIELD_MOVES, tally.moves));
        let larger = max(accrue(FIELD_GAINS, tally.gains), accrue(FIELD_LOSSES, tally.losses));
        accrue(FIELD_RESULTS_ERROR, tally.results_error + EPSILON * larger);
    }
}
