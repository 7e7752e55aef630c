// The held position's stops: screened in f32, and settled in f64 where a price is close to a level.

// Past any price, for a stop that is not set.
const NO_LEVEL = 1e36;

struct Stops {
    // The best price so far, which the trailing stop follows.
    best: Price,
    // Each is undefined where it is not set.
    stop_loss: Value,
    take_profit: Value,
    trail: Value,
}

var<private> stops: Stops;
// A bar that stays strictly between these hits no stop.
var<private> floor_price: f32;
var<private> ceiling_price: f32;

// A stop's level is `anchor · (1 + side · fraction)`. A plain price has a fraction of 0.
struct Level {
    anchor: Price,
    fraction: Value,
}

fn plain(at: Price) -> Level {
    return Level(at, truth(false));
}

fn stop_loss_level() -> Level {
    return Level(account.entry, opposite(stops.stop_loss));
}

fn trail_level() -> Level {
    return Level(stops.best, opposite(stops.trail));
}

fn target_level() -> Level {
    return Level(account.entry, stops.take_profit);
}

fn beyond_anchor(level: Level) -> f32 {
    return level.anchor.near * account.side * level.fraction.near;
}

// The level times the side, which mirrors a short into a long, and a bound on its error.
fn mirrored(level: Level) -> vec2<f32> {
    let beyond = level.anchor.near * level.fraction.near;
    return vec2(opaque(account.side * level.anchor.near + beyond), 4.0 * EPSILON * (level.anchor.near + abs(beyond)));
}

fn in_f64(level: Level) -> Value {
    let fraction = select(negated(level.fraction.bits), level.fraction.bits, account.side > 0.0);
    let factor = result(add(ONE, fraction), level.fraction, level.fraction, level.fraction.error);
    return product(exact(level.anchor.bits), factor);
}

// Whether `a` is worse for the position than `b`, by more than a tie.
fn is_worse(a: Level, b: Level) -> bool {
    let p = mirrored(a);
    let q = mirrored(b);
    if abs(q.x - p.x) > p.y + q.y {
        return p.x < q.x;
    }
    return f32(order(in_f64(a), in_f64(b))) * account.side < 0.0;
}

fn set_band() {
    var worst = -NO_LEVEL;
    var best = NO_LEVEL;
    if account.side != 0.0 {
        let stop_loss = mirrored(stop_loss_level());
        let trail = mirrored(trail_level());
        let take_profit = mirrored(target_level());
        worst = select(worst, stop_loss.x + 2.0 * stop_loss.y, is_defined(stops.stop_loss));
        best = select(best, take_profit.x - 2.0 * take_profit.y, is_defined(stops.take_profit));
        worst = select(worst, max(worst, trail.x + 2.0 * trail.y), is_defined(stops.trail));
    }
    floor_price = select(worst, -best, account.side < 0.0);
    ceiling_price = select(best, -worst, account.side < 0.0);
}

fn may_touch(now: Summary) -> bool {
    return (now.lowest <= floor_price) | (now.highest >= ceiling_price);
}

fn may_be_best(now: Summary) -> bool {
    return is_defined(stops.trail) & select(now.lowest <= stops.best.near, now.highest >= stops.best.near, account.side > 0.0);
}

fn follow_best(bit: u32) {
    let is_long = account.side > 0.0;
    let best = price(bit, select(PRICE_LOW, PRICE_HIGH, is_long));
    // Prices are positive, so their bits are in their order.
    if below64(stops.best.bits, best.bits) == is_long {
        stops.best = best;
    }
}

// How a position ends.
struct Exit {
    level: Level,
    // 0 if it does not.
    reason: u32,
}

// Steps 2 to 4 of a bar.
fn check_stops(bit: u32) -> Exit {
    let is_long = account.side > 0.0;
    let open = plain(price(bit, PRICE_OPEN));
    let best = plain(price(bit, select(PRICE_LOW, PRICE_HIGH, is_long)));
    let worst = plain(price(bit, select(PRICE_HIGH, PRICE_LOW, is_long)));
    var stop = Exit(stop_loss_level(), REASON_STOP_LOSS);
    if is_defined(stops.trail) && (!is_defined(stops.stop_loss) || is_worse(stop.level, trail_level())) {
        stop = Exit(trail_level(), REASON_TRAIL);
    }
    let has_stop = is_defined(stop.level.fraction);
    let has_target = is_defined(stops.take_profit);
    if has_stop && !is_worse(stop.level, open) {
        return Exit(open, stop.reason);
    }
    if has_target && !is_worse(open, target_level()) {
        return Exit(open, REASON_TAKE_PROFIT);
    }
    let at_target = has_target && !is_worse(best, target_level());
    if has_stop && !is_worse(stop.level, worst) {
        return Exit(stop.level, stop.reason | select(0u, TOUCHED_BOTH, at_target));
    }
    follow_best(bit);
    return Exit(target_level(), select(0u, REASON_TAKE_PROFIT, at_target));
}
