//! The pool with real worker processes, which these tests kill, freeze and replace with impostors.

use std::num::NonZeroUsize;

use ladder_core::gate::{self, Tier};
use ladder_core::synth;
use ladder_m4::{Config, Pool};

const WORKER: &str = env!("CARGO_BIN_EXE_ladder-m4-worker");
const LENGTHS: [usize; 7] = [40, 6, 200, 6, 13, usize::MAX, 77];

fn config(program: &str, workers: usize) -> Config {
    Config::new(program, NonZeroUsize::new(workers).unwrap())
}

#[test]
fn the_reference_workload_gives_the_committed_answers() {
    let closes = ladder_fixture::closes();
    let rows = Pool::start(&config(WORKER, 2), &closes)
        .unwrap()
        .sweep(&ladder_fixture::lengths())
        .unwrap();
    assert_eq!(gate::check(Tier::Exact, &ladder_fixture::answers(), &rows), []);
}

#[test]
fn rows_are_m2s_bit_for_bit_on_any_worker_count_sweep_after_sweep() {
    for closes in [synth::closes(4, 3_000), synth::closes(4, 30), vec![0.1; 500], Vec::new()] {
        for workers in [1, 2, 9] {
            let mut pool = Pool::start(&config(WORKER, workers), &closes).unwrap();
            for lengths in [&LENGTHS[..], &[], &LENGTHS[2..4]] {
                assert_eq!(pool.sweep(lengths).unwrap(), ladder_m2::sweep(&closes, lengths));
            }
        }
    }
}

#[test]
fn a_missing_worker_binary_is_named() {
    let error = Pool::start(&config("no-such-worker", 2), &[1.0]).unwrap_err().to_string();
    assert!(error.contains("could not be started from no-such-worker"), "{error}");
}

#[cfg(unix)]
mod faults {
    use std::io::{Read, Write};
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use super::*;

    /// Whether the signal reached a process. Signal 0 only asks if there is one, zombies included.
    fn signal(name: &str, pid: u32) -> bool {
        let script = format!("kill -{name} {pid} 2>/dev/null");
        Command::new("sh").args(["-c", &script]).status().unwrap().success()
    }

    fn impostor(script: &str) -> Config {
        config("sh", 2).args(["-c", script]).patience(Duration::from_millis(400))
    }

    /// Takes one close and says that it is ready, as a real worker would.
    fn handshake() -> String {
        let ready = u64::from_be_bytes(*b"LADDER41").to_ne_bytes();
        format!("dd bs=1 count=16 >/dev/null 2>&1; printf {}", str::from_utf8(&ready).unwrap())
    }

    #[test]
    fn a_worker_that_dies_or_freezes_is_replaced_and_its_length_is_run_again() {
        let closes = synth::closes(5, 1_000);
        for fault in ["KILL", "STOP"] {
            let config = config(WORKER, 1).patience(Duration::from_secs(1));
            let mut pool = Pool::start(&config, &closes).unwrap();
            let victim = pool.process_ids()[0];
            assert!(signal(fault, victim));
            assert_eq!(pool.sweep(&LENGTHS).unwrap(), ladder_m2::sweep(&closes, &LENGTHS));
            assert!(!signal("0", victim), "{fault}: the old worker was reaped");
        }
    }

    #[test]
    fn a_length_that_kills_every_worker_fails_the_run_with_the_cause() {
        let config = impostor(&format!("{}; dd bs=1 count=8 >/dev/null 2>&1; exit 7", handshake()));
        let error = Pool::start(&config, &[1.0]).unwrap().sweep(&[6]).unwrap_err().to_string();
        assert_eq!(
            error,
            "length 6 failed in 3 workers in a row; the last one ended without an answer (exit status: 7)"
        );
    }

    #[test]
    fn an_answer_for_another_length_is_refused() {
        let config = impostor(&format!("{}; printf %032d 0; exec sleep 60", handshake()));
        let error = Pool::start(&config, &[1.0]).unwrap().sweep(&[6]).unwrap_err().to_string();
        assert!(error.ends_with("answered for another length"), "{error}");
    }

    #[test]
    fn a_worker_that_never_reads_its_closes_does_not_hang_the_start() {
        // More than a pipe holds, so the write itself blocks.
        let closes = vec![1.0; 20_000];
        let error = Pool::start(&impostor("exec sleep 60"), &closes).unwrap_err().to_string();
        assert!(
            error.starts_with("starting failed") && error.contains("gave no answer"),
            "{error}"
        );
    }

    #[test]
    fn dropping_the_pool_leaves_no_process() {
        let pool = Pool::start(&config(WORKER, 3), &[1.0]).unwrap();
        let pids = pool.process_ids();
        assert_eq!(pids.iter().filter(|&&pid| signal("0", pid)).count(), 3);
        drop(pool);
        assert!(!pids.iter().any(|&pid| signal("0", pid)));
    }

    #[test]
    fn a_worker_ends_by_itself_when_its_pools_process_is_gone() {
        let mut worker =
            Command::new(WORKER).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut pipe = worker.stdin.take().unwrap();
        pipe.write_all(&0u64.to_ne_bytes()).unwrap();
        worker.stdout.as_mut().unwrap().read_exact(&mut [0; 8]).unwrap();
        drop(pipe);
        assert!(worker.wait().unwrap().success());
    }
}
