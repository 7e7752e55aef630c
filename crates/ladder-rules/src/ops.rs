//! What each bar-by-bar operator means, on one value.

use ladder_core::ties;

/// A fee may be a rebate.
pub(crate) const FEES: std::ops::Range<f64> = -0.01..1.0;
pub(crate) const SLIPPAGES: std::ops::Range<f64> = 0.0..1.0;

/// An operator on one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "`apply` defines each")]
pub enum Unary {
    Negate,
    Abs,
    Sqrt,
    Log,
    Floor,
    Round,
    Exp,
    /// Passes a fee on, and overflows where it is not one of the [`FEES`].
    Fee,
    /// The same for [`SLIPPAGES`].
    Slippage,
    /// Rounds a window, which binding then requires to be at least 1.
    Window,
    /// Rounds a lag, which binding then requires to be at least 0.
    Lag,
}

/// An operator on two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "`apply` defines each")]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    Power,
}

/// A comparison under the tie rule. The other four are these with `not`, or with sides swapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "`apply` defines each")]
pub enum Compare {
    Less,
    Equal,
}

impl Unary {
    /// The result for `x`.
    #[inline(always)]
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Unary::Negate => -x,
            Unary::Abs => x.abs(),
            Unary::Sqrt if x > 0.0 => x.sqrt(),
            Unary::Log if x > 0.0 => x.ln(),
            Unary::Sqrt | Unary::Log => 0.0,
            // 1.15 · 100 is 114.99999999999999, which ties with 115.
            Unary::Floor if ties::equal(x, x.round_ties_even()) => x.round_ties_even(),
            Unary::Floor => x.floor(),
            // 0.285 · 100 ties with 28.5, and a half goes to the even side.
            Unary::Round if ties::equal(x, x.floor() + 0.5) && x.abs() < 0.1 / ties::TOLERANCE => {
                (x.floor() + 0.5).round_ties_even()
            }
            Unary::Exp => x.exp(),
            Unary::Fee if FEES.contains(&x) => x,
            Unary::Slippage if SLIPPAGES.contains(&x) => x,
            Unary::Fee | Unary::Slippage => f64::INFINITY,
            Unary::Round | Unary::Window | Unary::Lag => x.round_ties_even(),
        }
    }
}

impl Binary {
    /// The result for `a` and `b`.
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Binary::Add => ties::difference(a, -b),
            Binary::Subtract => ties::difference(a, b),
            Binary::Multiply => a * b,
            Binary::Divide if b == 0.0 => 0.0,
            Binary::Divide => a / b,
            Binary::Min if b < a => b,
            Binary::Max if b > a => b,
            Binary::Min | Binary::Max => a,
            Binary::Power if (a == 0.0 && b < 0.0) || (a < 0.0 && b.fract() != 0.0) => 0.0,
            Binary::Power => a.powf(b),
        }
    }
}

impl Compare {
    /// The result for `a` and `b`.
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> bool {
        match self {
            Compare::Less => ties::less(a, b),
            Compare::Equal => ties::equal(a, b),
        }
    }
}
