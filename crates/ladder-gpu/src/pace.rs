//! How much work goes into one submission.
//!
//! A desktop's watchdog resets a device that stays busy for long. So work is cut into submissions
//! of about [`AIM`], by a measure that is learnt from how long the earlier ones took.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::Kind;

const AIM: Duration = Duration::from_millis(50);
const LEAST_WORK: u64 = 1 << 22;

/// The work that a device is given at a time.
#[derive(Debug)]
pub(crate) struct Pace(AtomicU64);

impl Pace {
    pub(crate) fn new(kind: Kind) -> Self {
        Self(AtomicU64::new(if kind == Kind::Software { LEAST_WORK } else { 1 << 28 }))
    }

    pub(crate) fn work(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// `work` took `taken` at the most, and the host had to wait for `waited` of that.
    pub(crate) fn learn(&self, work: u64, taken: Duration, waited: Duration) {
        let fitting = (work as f64 * AIM.div_duration_f64(taken).min(8.0)) as u64;
        if waited > 2 * AIM {
            self.0.store(fitting.max(LEAST_WORK), Relaxed);
        } else {
            self.0.fetch_max(fitting, Relaxed);
        }
    }
}

#[test]
fn the_pace_follows_the_device_and_not_a_slow_host() {
    let (pace, ms) = (Pace(AtomicU64::new(1 << 28)), Duration::from_millis);
    let after = |work, taken, waited| {
        pace.learn(work, ms(taken), ms(waited));
        pace.0.load(Relaxed)
    };
    assert_eq!(after(1 << 28, 25, 25), 1 << 29);
    assert_eq!(after(1 << 29, 1, 1), 1 << 32, "it grows by steps");
    assert_eq!(after(1 << 20, 400, 0), 1 << 32);
    assert_eq!(after(1 << 32, 400, 400), 1 << 29);
}
