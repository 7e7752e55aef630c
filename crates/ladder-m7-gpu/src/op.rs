//! The operations and values of the series shaders, in the layouts of `op.wgsl` and `value.wgsl`.

use bytemuck::{Pod, Zeroable};

use crate::shared_enum::shared_enum;

/// From here on only the reference can say whether a value goes on to overflow. Below it, the
/// products of values and errors fit f32.
pub(crate) const HUGE: f64 = 1e18;

shared_enum! {
    /// In the order of their [`Shape`].
    Kind {
        Load,
        Lag,
        Negate,
        Abs,
        Sqrt,
        Not,
        Add,
        Subtract,
        Multiply,
        Divide,
        Min,
        Max,
        Less,
        Equal,
        And,
        Or,
        If,
        Sum,
        Sma,
        Wma,
        Std,
        Average,
        Cross,
        Supertrend,
        ValueWhen,
        SumSince,
    }
}

/// The shader that runs an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shape {
    EachBar,
    Window,
    Chain,
}

impl Kind {
    pub(crate) fn shape(self) -> Shape {
        match self {
            _ if self < Kind::Sum => Shape::EachBar,
            _ if self < Kind::Average => Shape::Window,
            _ => Shape::Chain,
        }
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Op {
    pub(crate) kind: u32,
    pub(crate) out: u32,
    pub(crate) inputs: [u32; 3],
    pub(crate) n: u32,
    pub(crate) kept: u32,
    pub(crate) padding: u32,
    pub(crate) factor: f64,
    pub(crate) length: f64,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Value {
    bits: f64,
    error: f32,
    near: f32,
}

impl Value {
    pub(crate) const UNDEFINED: Self = Self { bits: 0.0, error: -1.0, near: 0.0 };

    /// A huge constant has no value on the device, and its readers go to the CPU.
    pub(crate) fn exact(bits: f64) -> Self {
        let near = Some(bits as f32).filter(|near| near.is_normal()).unwrap_or(0.0);
        if bits.abs() < HUGE { Self { bits, error: 0.0, near } } else { Self::UNDEFINED }
    }
}
