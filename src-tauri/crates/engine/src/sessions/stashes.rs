//! Runs on what a `git stash` left, as an assistant makes them to see whether a failure was there before its work.

use crate::{api::Moment, db::StoredCommand};

/// These commands, oldest first, without those that ran between a `git stash` and its `pop` on the files as git left
/// them. They say how things stood without the work.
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
    // For each open stash, where it began among the commands, and the time up to which only git has written since.
    let (mut placed, mut stashes) = (Vec::new(), Vec::<(usize, Moment)>::new());
    for command in commands {
        let line = &command.run.command;
        let may_matter = line.contains(if stashes.is_empty() { "stash" } else { "git" });
        let calls = if may_matter { belay_shell::git_commands(line) } else { Vec::new() };
        let unedited = stashes.last_mut().filter(|(_, until)| command.snapshot_time <= *until);
        placed.push((command, if unedited.is_some() { Place::UnderStash } else { Place::OnWork }));
        unedited.into_iter().filter(|_| !calls.is_empty()).for_each(|(_, until)| *until = command.run.time);
        for words in calls.iter().filter(|words| words[0] == "stash") {
            match words.get(1).map_or("push", |word| if word.starts_with('-') { "push" } else { word }) {
                "push" | "save" => stashes.push((placed.len(), command.run.time)),
                "pop" | "apply" => {
                    let start = stashes.pop().map_or(placed.len(), |(start, _)| start);
                    let under = placed[start..]
                        .iter_mut()
                        .filter(|(it, place)| *place == Place::UnderStash && !std::ptr::eq(*it, command));
                    under.for_each(|(_, place)| *place = Place::UnderPoppedStash);
                }
                "drop" => _ = stashes.pop(),
                _ => {}
            }
        }
    }
    placed
}
