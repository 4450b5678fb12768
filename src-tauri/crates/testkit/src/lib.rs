//! Fixtures for tests: real folders, the system's git, and waiting without sleeps.

mod files;
mod project;

use std::time::{Duration, Instant};

pub use files::{files_holding, files_under, noise, utf16};
pub use project::Project;
use proptest::test_runner::{Config, RngSeed};

/// Long enough for a machine that is busy compiling; a passing test never waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Waits until `condition` holds, and panics naming `what` if it never does.
#[track_caller]
pub fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for_some(what, || condition().then_some(()));
}

/// Waits until `probe` gives a value, and panics naming `what` if it never does.
#[track_caller]
pub fn wait_for_some<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Waits until the process with this id has ended, whether or not it has been reaped.
#[cfg(unix)]
#[track_caller]
pub fn wait_until_gone(pid: &str) {
    wait_for("the child to end", || {
        let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap();
        matches!(state.stdout.trim_ascii().first(), None | Some(b'Z'))
    });
}

/// Settings for a property test that tries the same `cases` inputs on every run.
/// `BELAY_TEST_SEED` picks other inputs.
pub fn seeded(cases: u32) -> Config {
    let seed = std::env::var("BELAY_TEST_SEED").map_or(1, |seed| seed.parse().expect("BELAY_TEST_SEED is a number"));
    Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    }
}
