//! Runs on what a `git stash` left, as an assistant makes them to see whether a failure was there before its work.

use belay_shell::Stashing;

use crate::{api::Moment, db::StoredCommand};

/// These commands, oldest first, without those that ran between a `git stash` and its `pop` with no edit
/// first. They say how things stood without the work.
pub fn outside_stashes<'a>(commands: impl IntoIterator<Item = &'a StoredCommand>) -> Vec<&'a StoredCommand> {
    placed(commands).into_iter().filter(|(_, place)| *place != Place::UnderPoppedStash).map(|it| it.0).collect()
}

/// Whether the last of these commands ran on what a `git stash` left.
pub fn ends_under_stash(commands: &[StoredCommand]) -> bool {
    placed(commands).last().is_some_and(|(_, place)| *place == Place::UnderStash)
}

#[derive(PartialEq)]
enum Place {
    OnWork,
    UnderStash,
    UnderPoppedStash,
}

fn placed<'a>(commands: impl IntoIterator<Item = &'a StoredCommand>) -> Vec<(&'a StoredCommand, Place)> {
    // For each open stash, where it began among the commands, and the time up to which no edit has followed it.
    // What commands write, such as a lock file or a report, is no edit.
    let (mut placed, mut stashes) = (Vec::<(_, Place)>::new(), Vec::<(usize, Moment)>::new());
    for command in commands {
        let line = &command.run.command;
        let calls = if line.contains("stash") { belay_shell::git_commands(line) } else { Vec::new() };
        let mut place = Place::OnWork;
        if let Some((_, until)) = stashes.last_mut().filter(|(_, until)| command.snapshot_time <= *until) {
            (place, *until) = (Place::UnderStash, command.run.time);
        }
        for stashing in calls.iter().filter_map(|words| Stashing::of(words)) {
            place = Place::OnWork;
            match stashing {
                Stashing::PutAside => stashes.push((placed.len(), command.run.time)),
                Stashing::BringBack => {
                    let start = stashes.pop().map_or(placed.len(), |(start, _)| start);
                    let under = placed[start..].iter_mut().filter(|(_, place)| *place == Place::UnderStash);
                    under.for_each(|(_, place)| *place = Place::UnderPoppedStash);
                }
                Stashing::Drop => _ = stashes.pop(),
            }
        }
        placed.push((command, place));
    }
    placed
}
