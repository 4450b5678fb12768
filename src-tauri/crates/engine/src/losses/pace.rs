//! When a repository's spares are looked after although no hook asks for it.
//!
//! A look goes through all that history leaves out. It is made when the recorder has been at work, and when a glance at
//! the stamps of `.git` and of the spared files shows a change, since those send no events.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Losses, keeper::Keeper, steps::RunningStep};
use crate::{api::Moment, config::Config, repos::Repo};

/// After a look that took one millisecond, the next waits this many.
const REST_FACTOR: u32 = 50;
/// Between two glances, for each call to the system that they make in all repositories. A call takes about 2 µs, so
/// this keeps glances below a twentieth of a per cent of one core.
const REST_PER_CALL: Duration = Duration::from_millis(5);
const LONGEST_REST: Duration = Duration::from_secs(60);
/// Losses expire, and files that had no room shrink, without any stamp showing it.
const LOOK_ANYWAY: Duration = Duration::from_secs(600);

pub(super) struct LastLook {
    pub time: Moment,
    pub ended: Instant,
    pub took: Duration,
    /// The shorter of this look and the one before: one that had much to copy says nothing of the next.
    pub usual: Duration,
    pub recorder_looked: Option<Instant>,
    pub config: Arc<Config>,
    /// When a glance last found nothing, or else when the look ended.
    pub glanced: Instant,
}

impl Losses {
    /// `among` is how many repositories share the machine.
    pub(super) fn is_look_due(&self, repo: &Repo, keeper: &mut Keeper, among: usize) -> bool {
        let (Some(last), config) = (&mut keeper.last_look, self.settings.config()) else { return true };
        if !Arc::ptr_eq(&config, &last.config) && config != last.config {
            return true;
        }
        let is_left_to_a_hook = keeper.running.iter().any(RunningStep::is_young);
        if is_left_to_a_hook || last.ended.elapsed() < (last.usual * REST_FACTOR).min(LONGEST_REST) {
            return false;
        }
        let looked = repo.recorder().ok().and_then(|recorder| recorder.last_looked());
        if looked.is_some() && looked != last.recorder_looked {
            return true;
        }
        let poll = Duration::from_secs(config.history.poll_seconds);
        let quiet = looked.map_or(Duration::MAX, |looked| looked.elapsed());
        if last.glanced.elapsed() < rest_between_glances(keeper.spares.cost_of_news() * among, poll, quiet) {
            return false;
        }
        let (now, keeps_any) = (self.clock.now(), config.history.spare_days > 0 && !repo.is_paused());
        let has_news = || keeper.spares.has_file_news() || (repo.worktree_of.is_none() && keeper.spares.has_git_news());
        if keeper.failure.is_some() || now.since(last.time) >= LOOK_ANYWAY || (keeps_any && has_news()) {
            return true;
        }
        last.glanced = Instant::now();
        if repo.root.is_dir() {
            keeper.intact = now;
        }
        false
    }
}

/// Where the recorder has just been at work, so may git be. The rest grows as the folder stays `quiet`.
fn rest_between_glances(calls: usize, poll: Duration, quiet: Duration) -> Duration {
    let at_rest = REST_PER_CALL.saturating_mul(calls.try_into().unwrap_or(u32::MAX)).max(poll);
    at_rest.min(quiet / 2).min(LONGEST_REST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn glances_are_rarer_the_more_they_cost_but_never_just_after_work() {
        let rest = |calls, quiet| rest_between_glances(calls, Duration::from_secs(5), Duration::from_secs(quiet));
        assert_eq!([rest(30, 3600), rest(6000, 3600), rest(1 << 20, 3600)].map(|it| it.as_secs()), [5, 30, 60]);
        assert_eq!(rest(6000, 2).as_secs(), 1);
    }
}
