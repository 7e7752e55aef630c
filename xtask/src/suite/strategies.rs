//! The suite's strategies. Each is an ordinary user's sweep, with the same grid on any prices.

use anyhow::Result;
use ladder::{Key, PRESETS, Settings};

/// For each strategy that has no fee of its own.
const FEE: &str = "0.02%";
/// Fractions of price that span what suits minute bars and what suits daily ones.
const DISTANCES: &str = "0.25%,0.5%,0.75%,1%,1.5%,2%,3%,4%,6%,8%";

/// Each parameter's name and values.
type Grid = &'static [(&'static str, &'static str)];

pub(super) struct Strategy {
    /// One that has a preset's name has that preset's rules.
    pub(super) name: &'static str,
    rules: &'static [(Key, &'static str)],
    grid: Grid,
}

pub(super) const ALL: [&Strategy; 17] = [
    &SMA_CROSS,
    &EMA_CROSS,
    &HMA_CROSS,
    &MACD,
    &RSI_REVERSION,
    &BOLLINGER_REVERSION,
    &DONCHIAN_BREAKOUT,
    &ZSCORE_REVERSION,
    &KELTNER_TRAIL,
    &VWMA_CROSS,
    &STOP_TARGET,
    &BOLLINGER_TRAIL,
    &SIZED_TREND,
    &TURTLE_STOPS,
    &RSI2_LIMIT,
    &CHANDELIER,
    &BREAK_EVEN,
];

/// Those whose scaling is measured where none is named. Their points share series, have series of
/// their own, and read their stops from a series.
pub(super) const SCALED: [&Strategy; 3] = [&SMA_CROSS, &MACD, &KELTNER_TRAIL];

pub(super) const SMA_CROSS: Strategy =
    Strategy { name: "sma-cross", rules: &[], grid: &[("fast", "5..50"), ("slow", "20..200:2")] };

const EMA_CROSS: Strategy =
    Strategy { name: "ema-cross", rules: &[], grid: &[("fast", "5..50"), ("slow", "20..200:4")] };

pub(super) const HMA_CROSS: Strategy =
    Strategy { name: "hma-cross", rules: &[], grid: &[("n", "6..1005")] };

const MACD: Strategy = Strategy {
    name: "macd",
    rules: &[],
    grid: &[("fast", "5..20"), ("slow", "20..50:2"), ("signal", "5..12")],
};

pub(super) const RSI_REVERSION: Strategy = Strategy {
    name: "rsi-reversion",
    rules: &[],
    grid: &[("n", "2..21"), ("buy", "10..40:2"), ("sell", "50..86:3")],
};

const BOLLINGER_REVERSION: Strategy = Strategy {
    name: "bollinger-reversion",
    rules: &[],
    grid: &[("n", "10..100"), ("k", "1..3:0.1")],
};

const DONCHIAN_BREAKOUT: Strategy = Strategy {
    name: "donchian-breakout",
    rules: &[],
    grid: &[("n", "10..200:2"), ("k", "1..4:0.25")],
};

const ZSCORE_REVERSION: Strategy = Strategy {
    name: "zscore-reversion",
    rules: &[
        (Key::Long, "zscore(close, n) < -enter"),
        (Key::Short, "zscore(close, n) > enter"),
        (Key::ExitLong, "zscore(close, n) > -leave"),
        (Key::ExitShort, "zscore(close, n) < leave"),
    ],
    grid: &[("n", "10..200:5"), ("enter", "1..3:0.2"), ("leave", "0..0.8:0.2")],
};

const KELTNER_TRAIL: Strategy = Strategy {
    name: "keltner-trail",
    rules: &[
        (Key::Long, "close > ema(close, n) + k * atr(n)"),
        (Key::Short, "close < ema(close, n) - k * atr(n)"),
        (Key::Trail, "trail * atr(14) / close"),
    ],
    grid: &[("n", "10..100:5"), ("k", "1..3:0.25"), ("trail", "1..5:0.5")],
};

const VWMA_CROSS: Strategy = Strategy {
    name: "vwma-cross",
    rules: &[
        (Key::Long, "crosses_above(vwma(close, fast), vwma(close, slow))"),
        (Key::Short, "crosses_below(vwma(close, fast), vwma(close, slow))"),
        (Key::Where, "fast < slow"),
    ],
    grid: &[("fast", "5..50"), ("slow", "20..200:5")],
};

pub(super) const STOP_TARGET: Strategy = Strategy {
    name: "stop-target",
    rules: &[
        (Key::Long, "crosses_above(sma(close, fast), sma(close, slow))"),
        (Key::StopLoss, "stop"),
        (Key::TakeProfit, "target"),
    ],
    grid: &[
        ("fast", "5..30:5"),
        ("slow", "50..200:50"),
        ("stop", DISTANCES),
        ("target", DISTANCES),
    ],
};

pub(super) const BOLLINGER_TRAIL: Strategy = Strategy {
    name: "bollinger-trail",
    rules: &[
        (Key::Long, "close < bb_lower(close, n, k)"),
        (Key::ExitLong, "close > sma(close, n)"),
        (Key::Trail, "trail"),
    ],
    grid: &[("n", "10..100:5"), ("k", "1..3:0.25"), ("trail", DISTANCES)],
};

/// A move of one ATR changes equity by `risk`, up to a leverage of 3.
const SIZED_TREND: Strategy = Strategy {
    name: "sized-trend",
    rules: &[
        (Key::Long, "close > sma(close, n)"),
        (Key::Short, "close < sma(close, n)"),
        (Key::Size, "min(risk * close / atr(m), 3)"),
    ],
    grid: &[("n", "20..250:5"), ("m", "10,14,20,30,50"), ("risk", "0.05%,0.1%,0.25%,0.5%,1%,2%")],
};

const TURTLE_STOPS: Strategy = Strategy {
    name: "turtle-stops",
    rules: &[
        (Key::Long, "true"),
        (Key::Short, "true"),
        (Key::EntryStop, "if(side > 0, highest(high, n), lowest(low, n))"),
        (
            Key::StopPrice,
            "if(side > 0, max(entry_price - k * at_entry(atr(20)), lowest(low, m)), \
            min(entry_price + k * at_entry(atr(20)), highest(high, m)))",
        ),
    ],
    grid: &[("n", "20..100:5"), ("m", "10..50:5"), ("k", "1..4:0.5")],
};

const RSI2_LIMIT: Strategy = Strategy {
    name: "rsi2-limit",
    rules: &[
        (Key::Long, "close > sma(close, 200) and rsi(close, 2) < dip"),
        (Key::ExitLong, "close > sma(close, n)"),
        (Key::EntryLimit, "close - k * atr(10)"),
    ],
    grid: &[("dip", "5..30:2.5"), ("n", "3..12"), ("k", "0.1..1:0.1")],
};

const CHANDELIER: Strategy = Strategy {
    name: "chandelier",
    rules: &[
        (Key::Long, "close > highest(high, n)[1]"),
        (Key::StopPrice, "best_price - k * atr(m)"),
        (Key::Ratchet, "true"),
    ],
    grid: &[("n", "10..100:5"), ("m", "10,14,22,30"), ("k", "1.5..5.25:0.25")],
};

const BREAK_EVEN: Strategy = Strategy {
    name: "break-even",
    rules: &[
        (Key::Long, "crosses_above(close, sma(close, n))"),
        (
            Key::StopPrice,
            "entry_price - if(best_price > entry_price + k * at_entry(atr(14)), 0, k * at_entry(atr(14)))",
        ),
        (Key::TargetPrice, "entry_price + r * k * at_entry(atr(14))"),
    ],
    grid: &[("n", "20..200:10"), ("k", "1..4:0.5"), ("r", "1.25..3.5:0.25")],
};

impl Strategy {
    pub(super) fn settings(&self) -> Result<Settings> {
        self.on_grid(self.grid)
    }

    /// Its rules on another grid. A preset's parameter keeps the preset's values unless it is named.
    pub(super) fn on_grid(&self, grid: Grid) -> Result<Settings> {
        let is_preset = PRESETS.iter().any(|preset| preset.name() == self.name);
        let mut settings = if is_preset { Settings::preset(self.name)? } else { Settings::new() };
        if settings.get(Key::Fee).is_none() {
            settings = settings.with(Key::Fee, FEE);
        }
        let settings = self.rules.iter().fold(settings, |all, &(key, rule)| all.with(key, rule));
        Ok(grid.iter().fold(settings, |all, &(name, values)| all.with_param(name, values)))
    }
}

#[test]
fn every_preset_is_in_the_suite() {
    for preset in PRESETS {
        assert!(ALL.iter().any(|strategy| strategy.name == preset.name()), "{}", preset.name());
    }
}
