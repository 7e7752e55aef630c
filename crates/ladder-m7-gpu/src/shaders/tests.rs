use ladder_cases::Dice;

use super::{SOURCES, with_constants};
use crate::layout::STATE_QUADS;
use crate::market::Quad;
use crate::op::{Op, Value};
use crate::walk::Parameters;

const F64_TEST: &str = concat!(include_str!("f64.wgsl"), include_str!("f64_test.wgsl"));

#[test]
fn every_shader_is_portable() {
    for (_, source) in SOURCES {
        ladder_gpu::assert_portable(&with_constants(source));
    }
    ladder_gpu::assert_portable(F64_TEST);
}

#[test]
fn shared_structs_have_the_hosts_sizes() {
    let parse = |(_, source)| {
        naga::front::wgsl::parse_str(&ladder_gpu::with_prelude(&with_constants(source))).unwrap()
    };
    let modules = SOURCES.map(parse);
    let size_in_wgsl = |name: &str| {
        modules.iter().find_map(|module| {
            let (_, found) =
                module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name))?;
            Some(found.inner.size(module.to_ctx()) as usize)
        })
    };
    for (name, bytes) in [
        ("Op", size_of::<Op>()),
        ("Value", size_of::<Value>()),
        ("Batch", size_of::<Parameters>()),
        ("State", size_of::<[Quad; STATE_QUADS]>()),
    ] {
        assert_eq!(size_in_wgsl(name), Some(bytes), "{name}");
    }
}

/// Ordinary numbers, near-equal pairs, short mantissas that round to a tie, and subnormals.
fn operands(dice: &mut Dice) -> [f64; 2] {
    let scale = dice.pick(&[1.0, 3e4, 1e-150, 1e-160, 1e-310]);
    let a = dice.signed() * scale;
    let short = |x: f64, bits: usize| f64::from_bits(x.to_bits() >> bits << bits);
    match dice.below(5) {
        0 => [a, -a * (1.0 + dice.signed() * 1e-14)],
        1 => [short(a, 25), short(dice.signed() * scale, 26)],
        2 => [a, short(a, dice.below(53)) / (1u64 << dice.below(64)) as f64],
        _ => [a, dice.signed() * dice.pick(&[1.0, 1e-9, 1e15, 0.0])],
    }
}

#[test]
fn f64_in_integers_gives_the_cpus_bits() {
    let Some(gpu) = ladder_gpu::for_test() else { return };
    let kernel = gpu.compile(F64_TEST, "arithmetic").unwrap();
    let mut dice = Dice::new(1);
    let pairs: Vec<[f64; 2]> = (0..1 << 16).map(|_| operands(&mut dice)).collect();
    let (inputs, outputs) =
        (gpu.upload(&pairs).unwrap(), gpu.zeroed::<[f64; 4]>(pairs.len()).unwrap());
    let workgroups = [pairs.len() / ladder_gpu::WORKGROUP_SIZE, 1];
    gpu.dispatch(&kernel, &0_u32, &[&inputs, &outputs], workgroups).unwrap();
    let results = gpu.read(&outputs, 0..pairs.len(), <[[f64; 4]]>::to_vec).unwrap();
    for ([a, b], got) in pairs.into_iter().zip(results) {
        let quotient = if b == 0.0 { 0.0 } else { a / b };
        assert_eq!(got, [a + b, a * b, quotient, a.abs().sqrt()], "{a:e} and {b:e}");
    }
}
