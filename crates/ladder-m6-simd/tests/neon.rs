//! The other tests run the levels that the machine has, so they cover NEON only if this passes.

#[cfg(target_arch = "aarch64")]
#[test]
fn the_best_level_on_aarch64_is_neon() {
    assert_eq!(ladder_m6_simd::Level::best().name(), "NEON");
}
