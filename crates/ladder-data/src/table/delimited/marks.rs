//! Where the separators, quotes and line endings of a text are.

const BLOCK_BYTES: usize = 64;

/// Their places, in order. `room` is only written to. Quotes are looked for if `HAS_QUOTES`.
#[inline(never)]
pub(super) fn find<'a, const HAS_QUOTES: bool>(
    text: &[u8],
    separator: u8,
    room: &'a mut Vec<u32>,
) -> &'a [u32] {
    let (blocks, rest) = text.as_chunks::<BLOCK_BYTES>();
    let mut last = [b'0'; BLOCK_BYTES];
    last[..rest.len()].copy_from_slice(rest);
    let (mut count, mut start) = (0, 0);
    for block in blocks.iter().chain([&last]) {
        let mut bits = bits::<HAS_QUOTES>(block, separator);
        // Eight at a time, whether or not there are as many, since their number cannot be predicted.
        while bits != 0 {
            if room.len() < count + 8 {
                room.resize(count + 1_024, 0);
            }
            for place in &mut room[count..count + 8] {
                *place = start + bits.trailing_zeros();
                count += usize::from(bits != 0);
                bits &= bits.wrapping_sub(1);
            }
        }
        start += BLOCK_BYTES as u32;
    }
    &room[..count]
}

/// A bit for each of them.
#[inline]
fn bits<const HAS_QUOTES: bool>(block: &[u8; BLOCK_BYTES], separator: u8) -> u64 {
    // Without a branch, so that it is done in lanes.
    let flags = block.map(|byte| {
        u8::from(
            (byte == separator) | (HAS_QUOTES & (byte == b'"')) | (byte == b'\n') | (byte == b'\r'),
        )
    });
    // The product has a word's eight flags side by side in its top byte.
    let gathered = |word: &[u8; 8]| u64::from_le_bytes(*word).wrapping_mul(0x0102_0408_1020_4080);
    u64::from_le_bytes(std::array::from_fn(|at| (gathered(&flags.as_chunks().0[at]) >> 56) as u8))
}
