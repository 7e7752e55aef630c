use ladder_cases::Dice;
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::SOURCES;

#[test]
fn every_shader_is_valid_without_optional_features() {
    for (name, source) in SOURCES {
        let source = ladder_gpu::with_prelude(source);
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(&source)));
        Validator::new(ValidationFlags::all(), Capabilities::empty())
            .validate(&module)
            .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(&source)));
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
    let kernel = gpu
        .compile(concat!(include_str!("f64.wgsl"), include_str!("f64_test.wgsl")), "arithmetic")
        .unwrap();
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
