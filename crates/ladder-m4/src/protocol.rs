//! What goes over the pipes, and the worker's end of them. Both ends are on one machine, so
//! everything is 64-bit words in its byte order.
//!
//! ```text
//! pool   → bar count, closes      worker → READY
//! pool   → length                 worker → length, trades, PnL bits, digest      (repeated)
//! ```

use std::io::{self, Read, Write};

use ladder_core::{Row, TradeDigest};
use ladder_m2::{Kernel, Level};

/// The last byte is the protocol's version, so a stale worker binary is refused.
const READY: u64 = u64::from_be_bytes(*b"LADDER41");
/// The length that a worker runs once to fault in its buffers and code.
pub(crate) const WARM_UP_LENGTH: usize = 64;

/// Serves one pool until it closes the pipe. That happens when the pool's process ends in any way,
/// so a worker outlives it by one length at most.
pub fn serve(mut input: impl Read, mut output: impl Write) -> io::Result<()> {
    let [bars] = read_words(&mut input)?;
    // Grown as the bytes arrive, so that a wrong count ends in an error and not in a failed allocation.
    let mut closes = Vec::new();
    while (closes.len() as u64) < bars {
        let done = closes.len();
        closes.resize(done + (bars - done as u64).min(1 << 16) as usize, 0.0);
        input.read_exact(bytemuck::cast_slice_mut(&mut closes[done..]))?;
    }
    let mut kernel = Kernel::new(Level::best());
    kernel.run(&closes, WARM_UP_LENGTH);
    write_words(&mut output, &[READY])?;
    loop {
        let [length] = match read_words(&mut input) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            words => words?,
        };
        let row = kernel.run(&closes, length as usize);
        write_words(&mut output, &[length, row.trades, row.pnl_pp.to_bits(), row.digest.0])?;
    }
}

/// The pool's end of the first exchange.
pub(crate) fn send_closes(
    to: &mut impl Write,
    from: &mut impl Read,
    closes: &[f64],
) -> io::Result<()> {
    write_words(to, &[closes.len() as u64])?;
    write_words(to, bytemuck::cast_slice(closes))?;
    match read_words(from)? {
        [READY] => Ok(()),
        _ => Err(io::Error::new(io::ErrorKind::InvalidData, "is not a worker of this version")),
    }
}

/// The pool's end of each later exchange.
pub(crate) fn ask_row(to: &mut impl Write, from: &mut impl Read, length: usize) -> io::Result<Row> {
    write_words(to, &[length as u64])?;
    let [answered, trades, pnl_bits, digest] = read_words(from)?;
    if answered != length as u64 {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "answered for another length"));
    }
    Ok(Row { length, trades, pnl_pp: f64::from_bits(pnl_bits), digest: TradeDigest(digest) })
}

fn read_words<const N: usize>(input: &mut impl Read) -> io::Result<[u64; N]> {
    let mut words = [0; N];
    input.read_exact(bytemuck::cast_slice_mut(&mut words))?;
    Ok(words)
}

fn write_words(output: &mut impl Write, words: &[u64]) -> io::Result<()> {
    output.write_all(bytemuck::cast_slice(words))?;
    output.flush()
}
