//! Seeded rules. Most comparisons set a series against something in its own range, so that they
//! turn true and false often enough to trade.

use ladder_core::Bars;
use ladder_rules::Settings;

use crate::dice::Dice;
use crate::prices::{self, Prices};

const MAX_POINTS: usize = 12;
const COMPARISONS: [&str; 8] = ["<", ">", "<", ">", "<=", ">=", "<=", ">="];
const CROSSES: [&str; 4] = ["crosses_above", "crosses_below", "crossover", "crossunder"];
const AVERAGES: [&str; 8] = ["sma", "sma", "ema", "ema", "wma", "rma", "hma", "hma3"];

/// What scaling every price does to a number.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    /// It scales alike.
    Price,
    /// Nothing.
    Plain,
}

/// Writes expressions, and declares each parameter and let as it is first used. So every text
/// that it returns must end up in a rule.
pub(crate) struct Writer<'a> {
    pub(crate) dice: Dice,
    pub(crate) settings: Settings,
    /// The parameters that are windows.
    pub(crate) windows: Vec<String>,
    pub(crate) bars: &'a Bars,
    /// Those of `of`, until a rule first reads them.
    other: Option<(Prices, u64, usize)>,
    /// Within `on`, periods are longer.
    is_coarse: bool,
    pub(crate) scale_free: bool,
    points: usize,
    lets: Vec<(String, Unit)>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(
        dice: Dice,
        bars: &'a Bars,
        other: (Prices, u64, usize),
        scale_free: bool,
    ) -> Self {
        let (settings, windows, lets) = (Settings::new(), Vec::new(), Vec::new());
        Self {
            dice,
            settings,
            windows,
            bars,
            other: Some(other),
            is_coarse: false,
            scale_free,
            points: 1,
            lets,
        }
    }

    /// One of `choices`, or at times a new parameter that lists some of them.
    pub(crate) fn constant(&mut self, choices: &[&str]) -> String {
        let count = (2 + self.dice.below(2)).min(choices.len());
        if !self.dice.percent(25) || self.points * count > MAX_POINTS {
            return self.dice.pick(choices).into();
        }
        let first = self.dice.below(choices.len() - count + 1);
        self.param(&choices[first..first + count].join(","), count)
    }

    fn param(&mut self, values: &str, count: usize) -> String {
        let name = format!("p{}", self.settings.params().count());
        self.settings = std::mem::take(&mut self.settings).with_param(&name, values);
        self.points *= count;
        name
    }

    pub(crate) fn named(&mut self, rule: &str) -> String {
        let name = format!("v{}", self.settings.lets().count());
        self.settings = std::mem::take(&mut self.settings).with_let(&name, rule);
        name
    }

    fn window(&mut self) -> String {
        let (short, count) = (2 + self.dice.below(14), 2 + self.dice.below(3));
        match self.dice.below(200) {
            0 => (self.bars.count() + self.dice.below(3)).to_string(),
            1..=4 => (100 + self.dice.below(300)).to_string(),
            5..=10 => self.dice.pick(&["63", "64", "65"]).into(),
            11..=16 => "1".into(),
            17..=45 => (16 + self.dice.below(25)).to_string(),
            46..=85 if !self.windows.is_empty() => {
                let n = &self.windows[self.dice.below(self.windows.len())];
                let forms = ["#", "#", "#", "2 * #", "# + 1", "# / 2", "sqrt(#)", "floor(# / 2)"];
                self.dice.pick(&forms).replace('#', n)
            }
            46..=135 if self.points * count <= MAX_POINTS => {
                let step = 1 + self.dice.below(8);
                let last = short + step * (count - 1);
                let name = self.param(&format!("{short}..{last}:{step}"), count);
                self.windows.push(name.clone());
                name
            }
            _ => short.to_string(),
        }
    }

    fn lag(&mut self) -> String {
        match self.dice.below(20) {
            0..=2 => self.dice.pick(&["63", "64", "65", "127", "128", "129", "200"]).into(),
            3 => self.window(),
            4..=7 => self.constant(&["0", "1", "2", "7"]),
            _ => self.dice.pick(&["1", "1", "2", "3", "5"]).into(),
        }
    }

    pub(crate) fn has(&self, column: &str) -> bool {
        self.bars.column(column).is_some()
    }

    fn column(&mut self, unit: Unit) -> String {
        let (names, fallback): (&[&str], _) = match unit {
            Unit::Price => (&["close", "close", "close", "open", "high", "low"], "close"),
            Unit::Plain => (&["volume", "signal", "score"], "(close / close[1])"),
        };
        let name = self.dice.pick(names);
        if self.has(name) { name } else { fallback }.into()
    }

    /// Fills in each `$` of `form`: `$x` and `$y` are numbers of `unit`, `$p` is a price, `$q` a
    /// plain number, `$c` a condition, `$n` a window, `$l` a lag and `$k` a multiple. Each `$x` of
    /// a form is the same number. `$A` is an average, `$C` a comparison and `$X` a cross. `$D` is a
    /// period, `$V` starts a call of `on` or of `of`, and `$E` ends it.
    fn fill(&mut self, form: &str, unit: Unit, depth: usize) -> String {
        let mut pieces = form.split('$');
        let mut text = String::from(pieces.next().unwrap_or_default());
        let (mut x, was_coarse): (Option<String>, _) = (None, self.is_coarse);
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &match hole {
                "x" => x.get_or_insert_with(|| self.number(unit, depth)).clone(),
                "y" => self.number(unit, depth),
                "p" => self.number(Unit::Price, depth),
                "q" => self.number(Unit::Plain, depth),
                "c" => self.condition(depth),
                "n" => self.window(),
                "l" => self.lag(),
                "k" => self.constant(&["0.5", "1", "1.5", "2"]),
                "A" => self.dice.pick(&AVERAGES).into(),
                "C" => self.dice.pick(&COMPARISONS).into(),
                "X" => self.dice.pick(&CROSSES).into(),
                "D" => self.dice.pick(&["15m", "1h", "4h", "1d", "1w", "1mo"]).into(),
                "V" => self.view(),
                "E" => {
                    self.is_coarse = was_coarse;
                    ")".into()
                }
                _ => unreachable!("`${hole}` is no hole"),
            };
            text += rest;
        }
        text
    }

    fn view(&mut self) -> String {
        let is_daily = self
            .bars
            .times()
            .and_then(|times| times.usual_interval_ns())
            .is_some_and(|ns| ns > 3_600_000_000_000);
        if self.is_coarse || self.dice.percent(40) {
            self.is_coarse = true;
            if let Some((kind, seed, count)) = self.other.take() {
                let other = prices::bars(kind, seed, count);
                self.settings = std::mem::take(&mut self.settings).with_other("other", other);
            }
            return "of(other, ".into();
        }
        self.is_coarse = true;
        format!(
            "on({}, ",
            self.dice.pick(&["1h", "2h", "1d", "1d", "2d", "1w"][2 * usize::from(is_daily)..])
        )
    }

    /// Whether the bars have all that `form` reads.
    fn suits(&self, form: &str) -> bool {
        let reads = |words: &[&str]| words.iter().any(|word| form.contains(word));
        let ranges = [
            "atr(",
            "adx(",
            "stoch(",
            "supertrend(",
            "(high",
            "(low",
            ", high",
            "hl",
            "_range",
            "cci(",
            "willr(",
            "_di(",
            "aroon",
            "sar(",
            "mfi(",
            "cmf(",
        ];
        (self.has("high") || !reads(&ranges))
            && (self.has("volume") || !reads(&["vwma(", "obv", "volume", "signal ", "score"]))
            && (self.bars.times().is_some()
                || !reads(&["hour", "minute", "day", "month", "year", "$D", "$V"]))
            && !(self.scale_free && reads(&["$V"]))
    }

    pub(crate) fn one_of(&mut self, forms: &[&str], unit: Unit, depth: usize) -> String {
        loop {
            let form = self.dice.pick(forms);
            if self.suits(form) {
                return self.fill(form, unit, depth);
            }
        }
    }

    fn number(&mut self, unit: Unit, depth: usize) -> String {
        if !self.lets.is_empty() && self.dice.percent(15) {
            let (name, of) = &self.lets[self.dice.below(self.lets.len())];
            if *of == unit {
                return name.clone();
            }
        }
        if depth == 0 || self.dice.percent(25) {
            return self.column(unit);
        }
        let forms = match (self.dice.below(20), unit) {
            (0..=1, _) if !self.scale_free => SCALE_BOUND,
            (0..=11, _) => ANY_UNIT,
            (_, Unit::Price) => PRICES,
            (_, Unit::Plain) => PLAIN,
        };
        let text = self.one_of(forms, unit, depth - 1);
        if !self.dice.percent(15) {
            return text;
        }
        let name = self.named(&text);
        self.lets.push((name.clone(), unit));
        name
    }

    /// A condition, with operands nested up to `depth` deep.
    pub(crate) fn condition(&mut self, depth: usize) -> String {
        let unit = if self.dice.percent(75) { Unit::Price } else { Unit::Plain };
        let text = match self.dice.below(100) {
            0..=27 if depth > 0 => self.one_of(LOGIC, unit, depth - 1),
            28..=35 => self.one_of(CLOCK_AND_COLUMNS, unit, 0),
            36..=54 => self.one_of(LEVELS, Unit::Price, depth.saturating_sub(1)),
            55 => self.dice.pick(&["true", "true", "false"]).into(),
            56..=58 if !self.scale_free => {
                let level = self.bars.close()[self.dice.below(self.bars.count())];
                self.fill(&format!("$p $C {level:e}"), unit, depth)
            }
            _ => self.one_of(AGAINST_ITSELF, unit, depth),
        };
        if self.dice.percent(6) { self.named(&text) } else { format!("({text})") }
    }

    /// A fraction of price that reads bars. Some are at times undefined, or 0 or less.
    pub(crate) fn distance(&mut self) -> String {
        self.one_of(DISTANCES, Unit::Price, 0)
    }
}

const ANY_UNIT: &[&str] = &[
    "$A($x, $n)",
    "$A($x, $n)",
    "$A($x, $n)",
    "$A($x, $n)",
    "sum($x, $n)",
    "std($x, $n)",
    "highest($x, $n)",
    "lowest($x, $n)",
    "bb_upper($x, $n, $k)",
    "bb_lower($x, $n, $k)",
    "change($x, $n)",
    "macd($x, $n, $n)",
    "macd_signal($x, $n, $n, $n)",
    "vwma($x, $n)",
    "$x[$l]",
    "($x + $y)",
    "($x - $y)",
    "($x + -$x[1])",
    "($k * $x)",
    "($x * $q)",
    "($x / $q)",
    "(-$x)",
    "abs($x - $y)",
    "min($x, $y)",
    "max($x, $y)",
    "if($c, $x, $y)",
    "value_when($c, $x)",
    "sum_since($c, $x)",
    "dema($x, $n)",
    "tema($x, $n)",
    "kama($x, $n)",
    "linreg($x, $n)",
    "median($x, $n)",
    "$V$x$E",
    "$V$A($x, $n)$E",
];
const PRICES: &[&str] = &[
    "$A($p, $n)",
    "atr($n)",
    "supertrend($n, $k)",
    "hl2",
    "ohlc4",
    "true_range",
    "sar($k / 50, 0.2)",
    "slope($p, $n)",
    "value_when(day != day[1], $p)",
];
const PLAIN: &[&str] = &[
    "rsi($p, $n)",
    "rsi($q, $n)",
    "zscore($p, $n)",
    "pct_change($p, $n)",
    "roc($p, $n)",
    "stoch($n)",
    "adx($n)",
    "bars_since($c)",
    "if($c, 1, 0)",
    "sum(if($c, 1, -1), $n)",
    "($p / $p)",
    "sqrt($q)",
    "log($q)",
    "floor(10 * $q)",
    "(60 * hour + minute)",
    "cci($n)",
    "obv",
    "r2($p, $n)",
    "correl($p, $q, $n)",
    "percent_rank($p, $n)",
    "round($q / 2)",
    "sign($q)",
    "exp(-abs($q))",
    "pow($q, $k)",
];
const SCALE_BOUND: &[&str] =
    &["log($p)", "sqrt($p)", "floor($p)", "floor(100 * $p)", "($p + 1)", "($p * $p)", "(1 / $p)"];
const AGAINST_ITSELF: &[&str] = &[
    "$x $C $A($x, $n)",
    "$x $C $A($x, $n)",
    "$A($x, $n) $C $A($x, $n)",
    "$A($x, $n) $C $A($x, $n)",
    "$X($x, $A($x, $n))",
    "$X($A($x, $n), $A($x, $n))",
    "$X($x, $x[$l])",
    "$x $C $x[$l]",
    "$x - $A($x, $n) $C 0",
    "$x >= highest($x, $n)[1]",
    "$x == lowest($x, $n)",
    "$x != $x[$l]",
    "$x > bb_upper($x, $n, $k)",
    "$x < bb_lower($x, $n, $k)",
    "$x $C value_when(close > close[1], $x)",
    "$x $C $y",
];
const LEVELS: &[&str] = &[
    "rsi($x, $n) $C 50",
    "rsi($x, $n) $C 30 * $k + 15",
    "zscore($x, $n) $C $k - 1",
    "roc($x, $n) $C 0",
    "pct_change($x, $n) $C 5bp",
    "stoch($n) $C 50",
    "adx($n) $C 25",
    "close $C supertrend($n, $k)",
    "$X(close, supertrend($n, $k))",
    "$X(macd($x, 3, 9), macd_signal($x, 3, 9, $n))",
    "std($x, $n) $C std($x, $n)",
    "cci($n) $C 0",
    "willr($n) $C -50",
    "mfi($n) $C 50",
    "cmf($n) $C 0",
    "plus_di($n) $C minus_di($n)",
    "aroon_up($n) $C aroon_down($n)",
    "close $C sar($k / 50, 0.2)",
    "$Vclose $C $A(close, $n)$E",
];
const LOGIC: &[&str] = &[
    "$c and $c",
    "$c and $c",
    "$c or $c",
    "$c or $c and not $c",
    "not $c",
    "$c[$l]",
    "$c[$l]",
    "bars_since($c) $C 2 * $k",
    "sma(if($c, 1, 0), $n) $C 0.5",
    "count($c, $n) $C 2",
    "$V$c$E",
];
const CLOCK_AND_COLUMNS: &[&str] = &[
    "hour $C 16",
    "minute == 30",
    "weekday $C 3",
    "day != day[1]",
    "month == 3 or day < 10",
    "year == 2024 and every($n)",
    "starts($D)",
    "not ends($D)",
    "signal $C 0",
    "signal == 1",
    "score $C 0.3",
    "volume $C 500",
    "close $C close[1]",
];
const DISTANCES: &[&str] = &[
    "$k * atr($n) / close",
    "$k * std(close, $n) / close",
    "abs(pct_change(close, $n))",
    "side * (1 - sma(close, $n) / close)",
    "if(side > 0, 1 - lowest(low, $n) / close, highest(high, $n) / close - 1)",
    "if($c, 1%, 3%)",
    "2% * score",
];
