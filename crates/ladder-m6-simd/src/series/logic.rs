//! Conditions of conditions, 64 bars at a time.

use ladder_rules::{Graph, Id, Node};
use ladder_simd::{BITS, Bits, Lanes, Vector, inlined};

use super::store::Store;
use crate::tile::{TILE_WORDS, WORD_BARS, Words, words};

/// The tile's words of condition `id`. A cross keeps in `state` whether it was last below.
#[inline(always)]
pub(super) fn condition<S: Lanes>(
    simd: S,
    graph: &Graph,
    store: &Store,
    id: Id,
    state: &mut bool,
) -> Words {
    let pair = inlined!(|[a, b]: [Id; 2]| (store.condition(a), store.condition(b)));
    match graph.nodes()[id] {
        Node::Not(x) => {
            let x = store.condition(x);
            words(|at| !x[at])
        }
        Node::And(operands) => {
            let (a, b) = pair(operands);
            words(|at| a[at] & b[at])
        }
        Node::Or(operands) => {
            let (a, b) = pair(operands);
            words(|at| a[at] | b[at])
        }
        Node::Cross(operands) => {
            let (above, below) = pair(operands);
            let was_below = latch(simd, below, above, state);
            words(|at| above[at] & was_below[at])
        }
        Node::Lag([x, lag]) if store.first_bar[id] < store.tile.end => {
            let (lag, shift) = (graph.bars(lag), graph.bars(lag) % WORD_BARS);
            let x = &store.earlier_words(x, lag / WORD_BARS + 1)[..=TILE_WORDS];
            words(|at| x[at + 1] << shift | x[at] >> 1 >> (WORD_BARS - 1 - shift))
        }
        node => words(|_| if node == Node::constant(1.0) { !0 } else { 0 }),
    }
}

/// The bars at which number `id` is above 0.
#[inline(always)]
pub(super) fn positive<S: Lanes>(simd: S, store: &Store, id: Id) -> Words {
    let (values, mut bits) = (store.number(id, 0), [0; TILE_WORDS]);
    for (word, values) in bits.iter_mut().zip(values.as_chunks::<WORD_BARS>().0) {
        for at in (0..WORD_BARS).step_by(S::F64_LANES) {
            *word |= Vector::load(simd, values, at).above(Vector::splat(simd, 0.0)).bits() << at;
        }
    }
    bits
}

/// A state that `set` turns on and `reset` turns off; no bar has both. Returns the state as each bar
/// begins, and leaves `state` as the last one ends.
///
/// It is an addition: a set bit makes a carry, a reset bit ends it, and any other passes it on. The
/// same addition on the words' last events first gives each word its carry, so none waits for another.
#[inline(always)]
fn latch<S: Lanes>(simd: S, set: &Words, reset: &Words, state: &mut bool) -> Words {
    let load = inlined!(|words: &Words, at: usize| Vector::load(simd, words, at).bits());
    let (mut ends_set, mut ends_reset) = (0, 0);
    for at in (0..TILE_WORDS / S::F64_LANES).map(|place| place * S::F64_LANES) {
        ends_set |= load(set, at).above(load(reset, at)).bits() << at;
        ends_reset |= load(reset, at).above(load(set, at)).bits() << at;
    }
    let into_word =
        (!ends_reset).wrapping_add(ends_set).wrapping_add((*state).into()) ^ !ends_reset ^ ends_set;
    *state = into_word >> TILE_WORDS & 1 == 1;
    let (mut was, one) = ([0; TILE_WORDS], Bits::splat(simd, 1));
    for at in (0..TILE_WORDS / S::F64_LANES).map(|place| place * S::F64_LANES) {
        let (set, passes) = (load(set, at), !load(reset, at));
        let carries = Bits::splat(simd, into_word).has(Vector::load(simd, &BITS, at).bits());
        let sum = carries.pick_bits(passes + set + one, passes + set);
        (sum ^ passes ^ set).number().store(&mut was, at);
    }
    was
}

#[test]
fn a_latch_holds_from_each_set_to_the_next_reset_across_words_and_tiles() {
    let bars = |set: &[usize]| {
        let in_word = |word| set.iter().filter(move |&&bar| bar / WORD_BARS == word);
        words(|word| in_word(word).map(|bar| 1 << (bar % WORD_BARS)).sum())
    };
    let (mut state, last) = (true, TILE_WORDS * WORD_BARS - 1);
    let was = latch(pulp::Scalar, &bars(&[63, 70, last]), &bars(&[1, 300, 301]), &mut state);
    assert_eq!(was, bars(&[0, 1].into_iter().chain(64..=300).collect::<Vec<_>>()));
    assert!(state);
}
