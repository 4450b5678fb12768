//! Fixtures for tests: real folders, the system's git, and waiting without sleeps.

mod project;

use std::time::{Duration, Instant};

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

/// Bytes that do not compress, and differ with `seed`.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    let next = || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state >> 32) as u8
    };
    [0].into_iter().chain(std::iter::repeat_with(next)).take(length).collect()
}
