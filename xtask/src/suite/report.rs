//! The suite's results, as `--json` writes them.

use serde::{Deserialize, Serialize};

use super::peers::{Peer, PeerResult};
use super::scaling::{Scaling, Windows};
use super::wide::WideReport;
use super::workloads::Workload;
use crate::machine::Machine;
use crate::timing::Samples;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SuiteReport {
    pub(super) schema: u32,
    pub(super) machine: Machine,
    pub(super) clock_ghz: f64,
    /// Of the fixed cases and the minute prices.
    pub(super) bars: usize,
    pub(super) threads: usize,
    pub(super) results: Vec<FixedCase>,
    pub(super) wide: Option<WideReport>,
    pub(super) cases: Vec<Case>,
    pub(super) windows: Vec<Windows>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FixedCase {
    pub(super) workload: Workload,
    #[serde(flatten)]
    pub(super) measured: Measured,
}

/// One strategy on one kind of prices.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Case {
    pub(super) strategy: String,
    pub(super) prices: String,
    pub(super) bars: usize,
    #[serde(flatten)]
    pub(super) measured: Measured,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Measured {
    pub(super) points: u64,
    pub(super) trades_per_point: f64,
    /// On one core, as are all the others but `threaded`.
    pub(super) seconds: Samples,
    pub(super) peers: Vec<PeerResult>,
    pub(super) scaling: Option<Scaling>,
}

impl Measured {
    pub(super) fn peer(&self, peer: Peer) -> Option<&PeerResult> {
        self.peers.iter().find(|result| result.name.starts_with(peer.library()))
    }

    /// How many times as long the peer takes for one point.
    pub(super) fn speed_up(&self, peer: Peer) -> Option<f64> {
        let theirs = self.peer(peer)?;
        Some(
            theirs.seconds.best() / theirs.points as f64 / self.seconds.best() * self.points as f64,
        )
    }
}
