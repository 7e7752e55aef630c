// An invocation takes one point through one tile, bar by bar in the reference's order. Most bars
// have no order and touch no stop, and so only earn their return.

override STOPS = true;

const NO_DEADLINE = 0xffffffffu;

// What a point keeps between tiles, beside its fields.
struct State {
    account: Account,
    stops: Stops,
    entry_bar: u32,
    // The bar whose fill `max-bars` forces.
    deadline: u32,
    // The last word's signals.
    signals: vec4<u32>,
}

@group(0) @binding(6) var<storage, read_write> states: array<State>;
// For each point the length of its list, and then the lists. A position is its bars, its reason and
// side, and its exit price.
@group(0) @binding(7) var<storage, read_write> listed: array<vec4<u32>>;

var<private> entry_bar: u32;
var<private> deadline: u32;
var<private> listed_count: u32;

fn leave(exit: Exit, bit: u32) {
    let bar = word_bar + bit;
    let closed = exit.reason != REASON_OPEN;
    let beyond = beyond_anchor(exit.level);
    tally.trades += u32(closed);
    tally.held_bars = (tally.held_bars + bar - entry_bar + u32(!closed)) | EVER_HELD;
    tally.ambiguous += u32(exit.reason > TOUCHED_BOTH);
    if batch.list_room > 0u {
        let how = exit.reason | select(0u, SHORT, account.side < 0.0);
        let at = bitcast<u32>(exit.level.anchor.near + beyond);
        listed[batch.points + point * batch.list_room + listed_count] = vec4(entry_bar, bar, how, at);
        listed_count++;
    }
    meet_worst(summary(bit));
    close_account(exit.level.anchor, beyond, price(bit, PRICE_CLOSE), closed);
    deadline = NO_DEADLINE;
}

// Reads a stop or the size at the bar of the decision, and clears `usable` if it skips the entry.
fn amount(side: f32, which: u32, bar: u32, usable: ptr<function, bool>) -> Value {
    let row = setting(select(SIDE_AMOUNTS, 0u, side > 0.0) + which);
    if row == 0u {
        return UNDEFINED;
    }
    let x = values[cell(row, bar - u32(batch.fill != FILL_CLOSE))];
    let is_negative = -x.near > x.error;
    in_doubt = in_doubt | (!is_negative & (x.error > 1e-8 * x.near));
    *usable = *usable & is_defined(x) & is_positive(x.bits);
    return x;
}

fn enter(side: f32, bit: u32) {
    let bar = word_bar + bit;
    var usable = true;
    let size = amount(side, AMOUNT_SIZE, bar, &usable);
    let fill = price(bit, PRICE_FILL);
    if STOPS {
        stops.best = fill;
        stops.stop_loss = amount(side, AMOUNT_STOP_LOSS, bar, &usable);
        stops.take_profit = amount(side, AMOUNT_TAKE_PROFIT, bar, &usable);
        stops.trail = amount(side, AMOUNT_TRAIL, bar, &usable);
    }
    if usable {
        in_doubt = in_doubt | (size.near < 1e-6) | (size.near > 1e6);
        open_account(side, fill, size, price(bit, PRICE_CLOSE));
        entry_bar = bar;
        deadline = select(bar + setting(SETTING_MAX_BARS), NO_DEADLINE, setting(SETTING_MAX_BARS) == 0u);
    }
}

// The side to hold, from one bar's signals as `signals` orders them.
fn wanted_side(on: vec4<bool>) -> f32 {
    if on.x != on.y {
        return select(-1.0, 1.0, on.x);
    }
    return select(account.side, 0.0, select(on.w, on.z, account.side > 0.0));
}

struct Order {
    // 0 for no order.
    reason: u32,
    side: f32,
}

fn decide(word: vec4<u32>, bit: u32) -> Order {
    let on = (word & vec4(1u << bit)) != vec4(0u);
    let by_rules = wanted_side(on);
    var side = by_rules;
    if word_bar + bit >= deadline {
        // The clock acts as the held side's exit condition.
        let is_long = account.side > 0.0;
        side = select(0.0, -account.side, select(on.x, on.y, is_long));
    }
    return Order(select(select(REASON_SIGNAL, REASON_TIME, by_rules == account.side), 0u, side == account.side), side);
}

fn fill(order: Order, bit: u32, may_enter: bool) {
    if order.reason != 0u {
        if account.side != 0.0 {
            leave(Exit(plain(price(bit, PRICE_FILL)), order.reason), bit);
        }
        if (order.side != 0.0) & may_enter {
            enter(order.side, bit);
        }
    }
}

fn stop_out(bit: u32) {
    if STOPS && account.side != 0.0 {
        let exit = check_stops(bit);
        if exit.reason != 0u {
            leave(exit, bit);
        }
    }
}

// `sessions` has the bars that close a session, and those after them in their day.
fn busy_bar(word: vec4<u32>, sessions: vec2<u32>, bit: u32, now: Summary) {
    let closing = ((sessions.x >> bit) & 1u) != 0u;
    let closed = ((sessions.y >> bit) & 1u) != 0u;
    begin_busy_bar(now);
    var order = decide(word, bit);
    // Stops come after a fill at the open, and before one at the close.
    let at_open = batch.fill == FILL_NEXT_OPEN;
    if STOPS && !at_open {
        stop_out(bit);
        if batch.fill == FILL_CLOSE {
            order = decide(word, bit);
        }
    }
    fill(order, bit, !closed & (at_open | !closing));
    if STOPS && at_open {
        stop_out(bit);
    }
    let is_last = word_bar + bit + 1u == batch.range_end;
    if (closing | is_last) & (account.side != 0.0) {
        let reason = select(select(REASON_OPEN, REASON_END, batch.close_at_end != 0u), REASON_SESSION, closing);
        leave(Exit(plain(price(bit, PRICE_CLOSE)), reason), bit);
    }
    end_busy_bar(now);
    if STOPS {
        set_band();
    }
}

// The bars that need more than their return, for as long as the side stays as it is.
fn due(word: vec4<u32>, sessions: vec2<u32>) -> u32 {
    if account.side == 0.0 {
        return (word.x ^ word.y) & ~sessions.y;
    }
    let by_rules = select(word.w | (word.x & ~word.y), word.z | (word.y & ~word.x), account.side > 0.0);
    return by_rules | sessions.x | from_bar(min(deadline, batch.range_end - 1u));
}

// Holds the position from `first` until `end` or a bar that may touch a stop, and returns that bar.
fn hold(first: u32, end: u32) -> u32 {
    var bit = first;
    if !STOPS {
        for (; bit + 4u <= end; bit += 4u) {
            quiet_bar(summary(bit));
            quiet_bar(summary(bit + 1u));
            quiet_bar(summary(bit + 2u));
            quiet_bar(summary(bit + 3u));
        }
    }
    for (; bit < end; bit++) {
        let now = summary(bit);
        if STOPS && may_touch(now) {
            break;
        }
        if STOPS && may_be_best(now) {
            follow_best(bit);
            set_band();
        }
        quiet_bar(now);
    }
    return bit;
}

// `word` has each signal at the bar of its fill. Neighbouring invocations run in step, so each goes
// on to its own next busy bar, and then they all take theirs together.
fn walk_word(word: vec4<u32>) {
    let sessions = market[word_place].xy;
    let end = min(WORD_BARS, batch.range_end - word_bar);
    word_sum = 0.0;
    for (var bit = max(batch.range_start, word_bar) - word_bar; bit < end; bit++) {
        let busy = min(end, bit + countTrailingZeros(due(word, sessions) >> bit));
        bit = hold(select(bit, busy, account.side == 0.0), busy);
        if bit < end {
            busy_bar(word, sessions, bit, summary(bit));
        }
    }
}

fn walk_tile() {
    fee = bitcast<f32>(setting(SETTING_FEE));
    slippage = bitcast<f32>(setting(SETTING_SLIPPAGE));
    account = states[point].account;
    entry_bar = states[point].entry_bar;
    deadline = states[point].deadline;
    var last_signals = states[point].signals;
    if batch.first_bar == 0u {
        go_flat();
        account.trough = 1.0;
        deadline = NO_DEADLINE;
    }
    if STOPS {
        stops = states[point].stops;
        set_band();
    }
    recall_conditions();

    for (word_bar = batch.first_bar; word_bar < batch.end_bar; word_bar += WORD_BARS) {
        let word = word_bar % TILE_BARS / WORD_BARS;
        word_place = word * MARKET_QUADS;
        // A range's first decision is at its first bar.
        let decided = signals(word) & vec4(from_bar(batch.range_start));
        let delayed = (decided << vec4(1u)) | (last_signals >> vec4(31u));
        walk_word(select(delayed, decided, batch.fill == FILL_CLOSE));
        last_signals = decided;
        tally.sum += opaque(word_sum);
        tally.sum_drift += abs(tally.sum);
    }

    keep_conditions();
    states[point].account = account;
    states[point].entry_bar = entry_bar;
    states[point].deadline = deadline;
    states[point].signals = last_signals;
    if STOPS {
        states[point].stops = stops;
    }
    keep_tally();
    // This is also the proof that no driver cut the loop short.
    fields[field(FIELD_NEXT_BAR)] = select(word_bar, ABANDONED, in_doubt);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn walk(@builtin(global_invocation_id) id: vec3<u32>) {
    point = batch.first_workgroup * WORKGROUP_SIZE + id.x;
    if point < batch.points {
        if batch.list_room > 0u {
            listed_count = listed[point].x;
        }
        if fields[field(FIELD_NEXT_BAR)] == batch.first_bar {
            walk_tile();
        }
        if batch.list_room > 0u {
            listed[point].x = listed_count;
        }
    }
    finish();
}
