//! Which SIMD instructions run. The choice is made at run time, so one binary suits every machine.

use pulp::{Arch, WithSimd};

/// A SIMD level that this machine has.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    name: &'static str,
    arch: Arch,
}

impl Level {
    /// Every level that this machine has, narrowest first.
    pub fn available() -> Vec<Level> {
        let candidates = [
            ("scalar", Some(Arch::Scalar)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("AVX2", pulp::x86::V3::try_new().map(Arch::V3)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("AVX-512", pulp::x86::V4::try_new().map(Arch::V4)),
            #[cfg(target_arch = "aarch64")]
            ("NEON", pulp::aarch64::Neon::try_new().map(Arch::Neon)),
        ];
        candidates
            .into_iter()
            .filter_map(|(name, arch)| Some(Level { name, arch: arch? }))
            .collect()
    }

    /// The widest level that this machine has.
    pub fn best() -> Level {
        Self::available().pop().expect("every machine has the scalar level")
    }

    /// Its usual name, such as `AVX2`.
    pub fn name(self) -> &'static str {
        self.name
    }

    pub(crate) fn dispatch<Kernel: WithSimd>(self, kernel: Kernel) -> Kernel::Output {
        self.arch.dispatch(kernel)
    }
}
