// A point's counts and sums. A walk adds up its own, which keeps them in registers and their
// roundings small, and then adds those to the point's fields.

// The fields, in the order of `tally.rs`.
const NEXT_BAR = 0u;
const TRADES = 1u;
const HELD_BARS = 2u;
const CONDITIONING = 3u;
const SUM = 4u;
const SUM_DRIFT = 5u;
const SQUARES = 6u;
const GROSS_SQUARES = 7u;
const DOWN_SQUARES = 8u;
const AMBIGUOUS = 9u;
const LOG_EQUITY = 10u;
const LOG_ERROR = 11u;
const TROUGH = 12u;
const DEPTH_ERROR = 13u;
const MOVES = 14u;
const MOVES_ERROR = 15u;
const WINS = 16u;
const UNSURE_WINS = 17u;
const GAINS = 18u;
const LOSSES = 19u;
const RESULTS_ERROR = 20u;
const TALLY_FIELDS = 21u;

struct Tally {
    trades: u32,
    // The top bit says that a position was held at all.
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
    let sum = figure(at) + amount;
    fields[field(at)] = bitcast<u32>(sum);
    return abs(sum);
}

fn keep_tally() {
    fields[field(TRADES)] += tally.trades;
    fields[field(HELD_BARS)] = (fields[field(HELD_BARS)] + (tally.held_bars & ~SIGN)) | (tally.held_bars & SIGN);
    fields[field(CONDITIONING)] = bitcast<u32>(max(figure(CONDITIONING), tally.conditioning));
    if STOPS {
        fields[field(AMBIGUOUS)] += tally.ambiguous;
    }
    if RETURNS {
        accrue(SUM_DRIFT, tally.sum_drift + accrue(SUM, tally.sum));
        accrue(SQUARES, tally.squares);
        accrue(GROSS_SQUARES, tally.gross_squares);
    }
    if DOWNSIDE {
        accrue(DOWN_SQUARES, tally.down_squares);
    }
    if EQUITY {
        accrue(LOG_ERROR, tally.log_error + EPSILON * accrue(LOG_EQUITY, tally.log_equity));
    }
    if DRAWDOWN {
        fields[field(TROUGH)] = bitcast<u32>(account.trough);
        accrue(DEPTH_ERROR, tally.depth_error);
    }
    if RESULTS {
        fields[field(WINS)] += tally.wins;
        fields[field(UNSURE_WINS)] += tally.unsure_wins;
        accrue(MOVES_ERROR, tally.moves_error + EPSILON * accrue(MOVES, tally.moves));
        let larger = max(accrue(GAINS, tally.gains), accrue(LOSSES, tally.losses));
        accrue(RESULTS_ERROR, tally.results_error + EPSILON * larger);
    }
}
