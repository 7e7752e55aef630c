//! The device does the work or says why not.

use std::process::Command;

use ladder_gpu::{Gpu, GpuError, WORKGROUP_SIZE, assert_portable, for_test};

const COUNT: &str = include_str!("count.wgsl");
const REGROUP: &str = include_str!("regroup.wgsl");
const NOBODY: u32 = u32::MAX;

/// Adds its index to each element of three workgroups' worth of hundreds, and returns the last two.
fn count(gpu: &Gpu, quitter: u32) -> Result<Vec<u32>, GpuError> {
    let values = gpu.upload(&[100_u32; 3 * WORKGROUP_SIZE])?;
    gpu.dispatch(&gpu.compile(COUNT, "count")?, &quitter, &[&values], [3, 1])?;
    gpu.read(&values, 3 * WORKGROUP_SIZE - 2..3 * WORKGROUP_SIZE, <[u32]>::to_vec)
}

#[test]
fn values_go_through_a_kernel_and_back() {
    let Some(gpu) = for_test() else { return };
    assert_eq!(count(&gpu, NOBODY), Ok(vec![290, 291]));
}

#[test]
fn the_prelude_is_portable() {
    assert_portable(COUNT);
    assert_portable(REGROUP);
}

#[test]
fn an_opaque_sum_is_rounded_before_it_is_used() {
    let Some(gpu) = for_test() else { return };
    // 2^30 + 1 rounds to 2^30. Regrouped, the 1 would survive.
    let values = gpu.upload(&[(1 << 30) as f32, 1.0, 1.0]).unwrap();
    gpu.dispatch(&gpu.compile(REGROUP, "regroup").unwrap(), &0_u32, &[&values], [1, 1]).unwrap();
    assert_eq!(gpu.read(&values, 1..3, <[f32]>::to_vec), Ok(vec![0.0; 2]));
}

#[test]
fn gathered_ranges_come_back_in_their_order() {
    let Some(gpu) = for_test() else { return };
    let buffer = gpu.upload(&[10_u32, 11, 12, 13, 14]).unwrap();
    assert_eq!(gpu.gather(&buffer, &[3..5, 2..2, 0..1], <[u32]>::to_vec), Ok(vec![13, 14, 10]));
    assert_eq!(gpu.take_counts().read_bytes, 12);
}

#[test]
fn one_invocation_that_stops_early_fails_the_dispatch() {
    let Some(gpu) = for_test() else { return };
    let unfinished = GpuError::Unfinished { kernel: "count", finished: 2, launched: 3 };
    assert_eq!(count(&gpu, 70), Err(unfinished));
}

#[test]
fn limits_hold_to_the_byte_and_the_workgroup() {
    let Some(gpu) = for_test() else { return };
    let under = |bytes, workgroups| count(&gpu.limited_to(bytes, workgroups), NOBODY);
    assert!(under(768, 3).is_ok());
    assert!(matches!(under(767, 3), Err(GpuError::TooLarge { needed: 768, limit: 767, .. })));
    assert!(matches!(under(768, 2), Err(GpuError::TooLarge { needed: 3, limit: 2, .. })));
}

#[test]
fn refused_work_is_an_error_and_the_device_still_works() {
    let Some(gpu) = for_test() else { return };
    let refused = |error| matches!(error, Some(GpuError::Device(_)));
    let (kernel, buffer) = (gpu.compile(COUNT, "count").unwrap(), gpu.upload(&[1_u32]).unwrap());
    assert!(refused(gpu.compile("not a shader", "count").err()));
    assert!(refused(gpu.dispatch(&kernel, &NOBODY, &[], [1, 1]).err()));
    assert!(refused(gpu.write(&buffer, &[1_u32, 2]).err()));
    assert!(refused(gpu.read(&buffer, 0..2, <[u32]>::to_vec).err()));
    assert!(count(&gpu, NOBODY).is_ok());
}

#[test]
fn without_an_adapter_a_test_skips_aloud_unless_one_is_required() {
    let run = |variables: &[(&str, &str)]| {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "values_go_through_a_kernel_and_back"])
            .env_remove("LADDER_REQUIRE_GPU")
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr).contains("SKIPPED");
        (output.status.success(), said)
    };
    // The GL backend is not compiled in.
    assert_eq!(run(&[("WGPU_BACKEND", "gl")]), (true, true));
    assert_eq!(run(&[("WGPU_ADAPTER_NAME", "no such adapter")]), (true, true));
    assert_eq!(run(&[("WGPU_BACKEND", "gl"), ("LADDER_REQUIRE_GPU", "1")]), (false, false));
}
