//! Seeded entry orders, stop and target prices, exits that read the position, and costs that vary.

use ladder_rules::Key;

use crate::rules::{Unit, Writer};

impl Writer<'_> {
    /// It comes after the sides and the fill.
    pub(crate) fn orders(&mut self) {
        let fills_at_open = self.settings.get(Key::Fill).is_none_or(|fill| fill == "next-open");
        if fills_at_open && self.has("high") && self.dice.percent(70) {
            let key = self.dice.pick(&[Key::EntryLimit, Key::EntryStop]);
            let price = self.one_of(ENTRY_PRICES, Unit::Price, 0);
            self.set(
                key,
                price.replace('#', if key == Key::EntryLimit { "-side" } else { "side" }),
            );
        }
        for (chance, key, way) in [(55, Key::StopPrice, "-side"), (40, Key::TargetPrice, "side")] {
            if self.dice.percent(chance) {
                let price = self.one_of(LEVELS, Unit::Price, 0).replace('#', way);
                let price = if self.dice.percent(10) { self.named(&price) } else { price };
                self.set(key, price);
            }
        }
        if self.settings.get(Key::StopPrice).is_some() {
            self.set_one(40, Key::Ratchet, &["true"]);
        }
        let mut can_leave = true;
        for (enter, exit) in [(Key::Long, Key::ExitLong), (Key::Short, Key::ExitShort)] {
            if self.settings.get(enter).is_some() && self.dice.percent(50) {
                let before = self
                    .settings
                    .get(exit)
                    .map(|rule| format!("{rule} {} ", self.dice.pick(&["or", "and"])));
                let rule = self.one_of(EXITS, Unit::Price, 0);
                self.set(exit, before.unwrap_or_default() + &rule);
            }
            can_leave &= self.settings.get(enter).is_none() || self.settings.get(exit).is_some();
        }
        if can_leave || self.settings.get(Key::StopPrice).is_some() {
            self.set_one(30, Key::NoReverse, &["true"]);
        }
        self.set_constant(30, Key::Cooldown, &["0", "1", "2", "7", "64", "100"]);
    }

    pub(crate) fn varying_costs(&mut self) {
        for (key, forms) in [(Key::Fee, FEES), (Key::Slippage, &FEES[2..]), (Key::Carry, CARRIES)] {
            if self.dice.percent(55) {
                let cost = self.one_of(forms, Unit::Price, 0);
                self.set(key, cost);
            }
        }
    }
}

/// `#` is +1 or −1, for the side of the price on which such an order usually lies.
const ENTRY_PRICES: &[&str] = &[
    "close",
    "close[$l]",
    "close + # * $k * atr($n) / 2",
    "close * (1 + # * $k * 0.1%)",
    "close * (1 + # * 2%)",
    "if(# > 0, highest(high, $n), lowest(low, $n))",
    "if(# > 0, high, low)",
    "$A(close, $n)",
    "if($c, close, 0)",
];
const LEVELS: &[&str] = &[
    "entry_price",
    "best_price",
    "at_entry($x)",
    "at_entry(if(# > 0, high, low))",
    "$A(close, $n)",
    "if(# > 0, highest(close, $n), lowest(close, $n))",
    "best_price + # * $k * atr($n)",
    "best_price * (1 + # * $k * 1%)",
    "entry_price + # * $k * at_entry(std(close, $n))",
    "entry_price + # * 2 * abs(entry_price - at_entry(close[1]))",
    "entry_price * (1 + # * if(side * (best_price / entry_price - 1) > $k * 0.5%, 0, 3%))",
    "entry_price * (1 + # * 5% / (1 + bars_held))",
    "entry_price * (1 + # * max(1% - gain, 0.1%))",
    "close * pow(1 + # * 1%, sqrt(min(bars_held, 9)))",
    "if($c and bars_held != 3, close * (1 + # * 1%), 0)",
];
const EXITS: &[&str] = &[
    "bars_held >= 3 * $k",
    "bars_held == 1",
    "gain > if(bars_held < 10, 4%, 0.1%)",
    "gain < 0",
    "abs(gain) > $k * 1% or $c",
    "side * (close - at_entry($x)) < 0",
    "side * (close - $A(close, $n)) < 0",
    "not at_entry($c) and bars_held > 1",
    "best_price != entry_price and $c",
    "exp(bars_held) > 100",
];
const FEES: &[&str] = &[
    "-0.5bp * $k",
    "if($c, 5bp, -2bp)",
    "5bp",
    "1bp * $k * close[1] / max(close, close[1])",
    "min(std(close, $n) / close, 5%)",
    "if($c, 0, 0.1%)",
    "abs(pct_change(close, $n)) / 10",
];
const CARRIES: &[&str] =
    &["3% * $k", "if(side < 0, 8%, 0)", "-5%", "side * 2% * score", "if($c, 50%, 0)", "5000%"];
