//! The functions that look at more than one bar. The order of operations here is part of the
//! definition: another order gives other last bits.

use ladder_core::ties;
use ladder_rules::{Recursive, Window};

/// The value of a window function, for one window, oldest bar first.
pub fn window(kind: Window, values: &[f64]) -> f64 {
    let n = values.len() as f64;
    let highest = || values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let lowest = || values.iter().copied().fold(f64::INFINITY, f64::min);
    match kind {
        Window::Sum => values.iter().sum(),
        Window::Sma => values.iter().sum::<f64>() / n,
        Window::Wma => {
            let weighted = values.iter().enumerate().map(|(k, x)| (k + 1) as f64 * x);
            weighted.sum::<f64>() / (n * (n + 1.0) / 2.0)
        }
        Window::Std if ties::equal(highest(), lowest()) => 0.0,
        Window::Std => {
            let mean = window(Window::Sma, values);
            (values.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / n).sqrt()
        }
        Window::Highest => highest(),
        Window::Lowest => lowest(),
        Window::Median => {
            let mut sorted = values.to_vec();
            sorted.sort_by(f64::total_cmp);
            middle(&sorted)
        }
        Window::Deviation if ties::equal(highest(), lowest()) => 0.0,
        Window::Deviation => {
            let mean = window(Window::Sma, values);
            values.iter().map(|x| (x - mean).abs()).sum::<f64>() / n
        }
        Window::AtOrBelow => {
            values.iter().filter(|&&x| !ties::less(values[values.len() - 1], x)).count() as f64
        }
        Window::SinceHighest => {
            let highest = highest();
            values.iter().rev().take_while(|&&x| ties::less(x, highest)).count() as f64
        }
    }
}

/// The median of values that are in order.
pub fn middle(sorted: &[f64]) -> f64 {
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// An `ema` or `rma`, fed one bar at a time. It has a value from its n-th bar on.
#[derive(Clone, Copy, Debug)]
pub struct Average {
    kind: Recursive,
    window_bars: usize,
    seen_bars: usize,
    /// The share of each new bar.
    pub weight: f64,
    /// The sum of the bars so far, and from the n-th on the average.
    pub value: f64,
}

impl Average {
    /// An average that has seen no bar.
    pub fn new(kind: Recursive, window_bars: usize) -> Self {
        let n = window_bars as f64;
        let weight = if kind == Recursive::Ema { 2.0 / (n + 1.0) } else { 1.0 / n };
        Self { kind, window_bars, seen_bars: 0, weight, value: 0.0 }
    }

    /// Takes in the next bar.
    pub fn next(&mut self, x: f64) -> Option<f64> {
        self.seen_bars += 1;
        if self.seen_bars < self.window_bars {
            self.value += x;
            return None;
        }
        self.value = match self.seen_bars == self.window_bars {
            true => self.first(self.value, x),
            false => step(self.value, x, self.weight),
        };
        Some(self.value)
    }

    /// Its value at the n-th bar `x`, given the `sum` of those before.
    pub fn first(&self, sum: f64, x: f64) -> f64 {
        match self.kind {
            Recursive::Ema | Recursive::Rma => flush((sum + x) / self.window_bars as f64),
            Recursive::Directional => step(sum / self.window_bars as f64, x, self.weight),
        }
    }
}

/// An average after it has moved this share of the way to `x`.
pub fn step(average: f64, x: f64, weight: f64) -> f64 {
    flush(average + (x - average) * weight)
}

/// A decaying average would otherwise stick at a subnormal, where arithmetic is very slow.
fn flush(value: f64) -> f64 {
    if value.abs() < f64::MIN_POSITIVE { 0.0 } else { value }
}

/// Wilder's average directional index as TA-Lib has it, fed one bar at a time. It has a value from
/// its (2n − 1)-th bar on.
#[derive(Clone, Copy, Debug)]
pub struct Adx {
    window_bars: usize,
    seen_bars: usize,
    /// Of the up moves, the down moves and the true range.
    sums: [f64; 3],
    value: f64,
}

impl Adx {
    /// An index that has seen no bar.
    pub fn new(window_bars: usize) -> Self {
        Self { window_bars, seen_bars: 0, sums: [0.0; 3], value: 0.0 }
    }

    /// Takes in the next bar's up move, down move and true range, and its close.
    pub fn next(&mut self, moves: [f64; 3], close: f64) -> Option<f64> {
        self.seen_bars += 1;
        let (n, warm) = (self.window_bars as f64, self.seen_bars >= self.window_bars);
        for (sum, x) in self.sums.iter_mut().zip(moves) {
            *sum = flush(if warm { *sum - *sum / n + x } else { *sum + x });
        }
        if !self.sums.iter().all(|sum| sum.is_finite()) {
            self.value = f64::INFINITY;
        }
        // TA-Lib passes over a bar that has no direction. Its test for that is an absolute one,
        // which would make the index depend on the price's unit.
        let [up, down, range] = self.sums;
        let directed =
            warm && range > ties::TOLERANCE * close && up + down > ties::TOLERANCE * range;
        let dx = directed.then(|| 100.0 * ties::difference(up, down).abs() / (up + down));
        let first_bar = 2 * self.window_bars - 1;
        if self.seen_bars <= first_bar {
            self.value += dx.unwrap_or(0.0) / n;
        } else if let Some(dx) = dx {
            self.value = (self.value * (n - 1.0) + dx) / n;
        }
        (self.seen_bars >= first_bar).then_some(self.value)
    }
}

/// The line of Pine Script's `ta.supertrend`, fed one bar at a time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Supertrend {
    /// The upper band, lower band, line and close of the bar before.
    before: Option<[f64; 4]>,
}

impl Supertrend {
    /// Takes in the next bar's plain bands and its close.
    pub fn next(&mut self, mut upper: f64, mut lower: f64, close: f64) -> f64 {
        let mut rising = false;
        if let Some([last_upper, last_lower, last_line, last_close]) = self.before {
            // A band only tightens, until a close breaks it.
            if !ties::less(upper, last_upper) && !ties::less(last_upper, last_close) {
                upper = last_upper;
            }
            if !ties::less(last_lower, lower) && !ties::less(last_close, last_lower) {
                lower = last_lower;
            }
            let was_falling = ties::equal(last_line, last_upper);
            rising = if was_falling { ties::less(upper, close) } else { !ties::less(close, lower) };
        } else {
            // Pine reads the missing band before the first as 0.
            lower = lower.max(0.0);
        }
        let line = if rising { lower } else { upper };
        self.before = Some([upper, lower, line, close]);
        line
    }
}

/// Wilder's parabolic stop and reverse as TA-Lib has it, from the second bar on.
#[derive(Clone, Copy, Debug)]
pub struct Sar {
    /// +1 while it rises, and −1 while it falls. The next two are multiplied by this.
    way: f64,
    /// For the next bar.
    level: f64,
    /// The furthest price of this trend.
    extreme: f64,
    pace: f64,
    /// The high and the low of the bar before.
    before: [f64; 2],
}

impl Sar {
    /// It starts from the highs and lows of the first two bars, and is then fed the second.
    pub fn new([first_high, first_low]: [f64; 2], [high, low]: [f64; 2], step: f64) -> Self {
        let (up, down) = (ties::difference(high, first_high), ties::difference(first_low, low));
        let (way, level, extreme) = if down > 0.0 && ties::less(up, down) {
            (-1.0, -first_high, -low)
        } else {
            (1.0, first_low, high)
        };
        Self { way, level, extreme, pace: step, before: [high, low] }
    }

    /// Takes in the next bar's high and low, and returns its level.
    pub fn next(&mut self, bar: [f64; 2], step: f64, most: f64) -> f64 {
        let ends =
            |way: f64, [high, low]: [f64; 2]| if way > 0.0 { [high, low] } else { [-low, -high] };
        let [mut best, worst] = ends(self.way, bar);
        if !ties::less(self.level, worst) {
            self.level = -self.extreme.max(best).max(ends(self.way, self.before)[0]);
            (self.way, best) = (-self.way, -worst);
            (self.extreme, self.pace) = (best, step);
        } else if ties::less(self.extreme, best) {
            (self.extreme, self.pace) = (best, most.min(self.pace + step));
        }
        let (own, limit) = (self.level, ends(self.way, bar)[1].min(ends(self.way, self.before)[1]));
        (self.level, self.before) = (limit.min(own + self.pace * (self.extreme - own)), bar);
        self.way * own
    }
}
