//! When to look at the folder and when to move the main line: pure functions of the settings and the clock.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::Settings;

/// Logs, lock files and binaries get a snapshot of their own at most this often.
pub(super) const CHURN_INTERVAL: Duration = Duration::from_secs(30);
/// How often a recorder checks what sends no events: the root's presence, mounts, git's files, and sleep.
pub(super) const TICK: Duration = Duration::from_secs(5);
/// The same in a folder where nothing has happened for as long. A read checks all of it at once.
const LONGEST_TICK: Duration = Duration::from_secs(30);
/// A scan of everything catches writes that raised no event, such as through a hard link from outside.
pub(super) const SLOW_SCAN: Duration = Duration::from_secs(20 * 60);
/// A setting may be any number of seconds, but adding it to an instant must not overflow.
const NEVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
/// Keeps a `poll_seconds` of 0 from spinning.
const SHORTEST_POLL: Duration = Duration::from_millis(10);

pub(super) fn after(start: Instant, wait: Duration) -> Instant {
    start + wait.min(NEVER)
}

/// When events that came from `first` to `last` are to be taken in.
pub(super) fn settled_at(settings: &Settings, (first, last): (Instant, Instant)) -> Instant {
    after(last, settings.settle).min(after(first, settings.max_wait))
}

pub(super) fn next_poll(settings: &Settings, last: Instant) -> Instant {
    after(last, settings.poll.max(SHORTEST_POLL))
}

/// When to check again after a check `now`, in a folder that has been `quiet` for so long.
pub(super) fn next_tick(now: Instant, quiet: Duration) -> Instant {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    if quiet < 2 * TICK {
        return now + TICK;
    }
    // Quiet folders all check on the same beats, so that the machine is woken once for many.
    let beats = (now + quiet.min(LONGEST_TICK)).saturating_duration_since(*EPOCH).as_secs() / TICK.as_secs();
    *EPOCH + Duration::from_secs(beats * TICK.as_secs())
}

/// How much longer the main line waits, when it last moved `since` ago and `lines` have changed.
pub(super) fn main_line_wait(settings: &Settings, since: Duration, lines: u64) -> Duration {
    if lines > settings.group_lines { Duration::ZERO } else { settings.group.saturating_sub(since) }
}

/// Whether the machine slept since it last looked at the clocks: by how much the steady one is past the time that it
/// was to wake at, and how much the wall clock gained on it. Some systems stop the steady clock during sleep and
/// some do not, so a jump in either counts.
pub(super) fn has_slept(steady: Duration, wall: Duration) -> bool {
    steady.max(wall) > 6 * TICK
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn writes_that_never_go_quiet_wait_no_longer_than_max_wait() {
        let (settings, start) = (Settings::default(), Instant::now());
        assert_eq!(settled_at(&settings, (start, start + SECOND)), start + SECOND + settings.settle);
        assert_eq!(settled_at(&settings, (start, start + 9 * SECOND)), start + settings.max_wait);
    }

    #[test]
    fn the_largest_settings_do_not_overflow() {
        let settings =
            Settings { settle: Duration::MAX, max_wait: Duration::MAX, poll: Duration::MAX, ..Settings::default() };
        let start = Instant::now();
        assert_eq!([settled_at(&settings, (start, start)), next_poll(&settings, start)], [start + NEVER; 2]);
    }

    #[test]
    fn the_main_line_moves_on_time_or_on_lines() {
        let settings = Settings::default();
        assert_eq!(main_line_wait(&settings, 10 * SECOND, 100), 20 * SECOND);
        assert_eq!(main_line_wait(&settings, 10 * SECOND, 101), Duration::ZERO);
        assert_eq!(main_line_wait(&settings, 30 * SECOND, 1), Duration::ZERO);
    }

    #[test]
    fn a_quiet_folder_is_checked_less_often_and_on_the_same_beat_as_others() {
        let first = next_tick(Instant::now(), 3600 * SECOND);
        assert_eq!(next_tick(first, SECOND), first + TICK);
        assert_eq!(next_tick(first, 2 * TICK), first + 2 * TICK);
        assert_eq!([first, first + SECOND].map(|now| next_tick(now, 3600 * SECOND)), [first + LONGEST_TICK; 2]);
    }

    #[test]
    fn a_jump_in_either_clock_is_sleep() {
        assert!(!has_slept(TICK, TICK));
        assert!(has_slept(TICK, 600 * SECOND) && has_slept(600 * SECOND, TICK));
    }
}
