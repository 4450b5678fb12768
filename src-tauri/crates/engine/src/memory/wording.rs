//! Files, commands and results in few words.

use std::collections::BTreeSet;

use crate::{
    api::{CommandResult, CommandRun, Moment},
    db::{CommandKind, StoredCommand},
    sessions::{ChangedFiles, ran_failed_tests},
    text::{counted, one_line},
};

/// How much of a session is told.
#[derive(Clone, Copy)]
pub struct Detail {
    text_bytes: usize,
    items: usize,
}

impl Detail {
    pub const USUAL: Self = Self { text_bytes: 240, items: 4 };
    pub const WHOLE: Self = Self { text_bytes: 2000, items: 50 };

    pub fn briefer(self) -> Self {
        Self { text_bytes: self.text_bytes / 2, ..self }
    }

    pub fn quote(self, text: &str) -> String {
        format!("{:?}", one_line(text, self.text_bytes))
    }

    /// The last few, which is where a session's result lies.
    pub fn some(self, items: &[String], separator: &str) -> String {
        let skipped = items.len().saturating_sub(self.items);
        let shown = items[skipped..].join(separator);
        if skipped > 0 { format!("({skipped} more){separator}{shown}") } else { shown }
    }
}

/// `own` are the changed files as they are to be named; `turns` add what was lost, and what is in doubt.
pub fn files_told(own: Vec<String>, turns: &[&ChangedFiles], detail: Detail) -> Vec<String> {
    let all = |pick: fn(&ChangedFiles) -> &BTreeSet<String>| {
        Vec::from_iter(
            turns.iter().flat_map(|files| pick(files)).map(|path| one_line(path, 120)).collect::<BTreeSet<_>>(),
        )
    };
    let lists = [
        ("changed", own),
        ("swept away uncommitted work in", all(|it| &it.swept)),
        ("perhaps changed", all(|it| &it.unknown)),
    ];
    let told = lists
        .iter()
        .filter(|(_, paths)| !paths.is_empty())
        .map(|(verb, paths)| format!("{verb} {}", detail.some(paths, ", ")));
    Some(told.collect::<Vec<_>>()).filter(|told| !told.is_empty()).unwrap_or_else(|| vec!["no change".into()])
}

/// At least one, and as many more as fit in `room` bytes.
pub fn some_files(files: impl IntoIterator<Item = impl ToString, IntoIter: ExactSizeIterator>, room: usize) -> String {
    let (mut text, files) = (String::new(), files.into_iter());
    let count = files.len();
    for (shown, file) in files.enumerate() {
        let name = one_line(&file.to_string(), 80);
        if shown > 0 && text.len() + name.len() > room {
            return format!("{text} and {} more", count - shown);
        }
        text.extend([if shown > 0 { ", " } else { "" }, &name]);
    }
    text
}

/// The check, or else the command as it was typed.
pub fn name(run: &CommandRun) -> &str {
    run.check.as_deref().unwrap_or(&run.command)
}

/// A script's name alone may not be the way to run it: `sh test.sh` is the check `./test.sh`.
fn as_run(command: &StoredCommand) -> &str {
    let is_plain_script = name(&command.run).starts_with("./") && !command.run.command.contains(['|', '&', ';', '>']);
    if is_plain_script { &command.run.command } else { name(&command.run) }
}

fn result_word(command: &StoredCommand) -> &'static str {
    match (command.run.result, command.kind) {
        (CommandResult::Failed, _) => "failed",
        (_, CommandKind::Other) => "ran",
        (CommandResult::Passed, _) => "passed",
        (CommandResult::Unknown, _) => "ran with an unknown result",
    }
}

/// As in "`npm test` failed". A result says nothing of what was changed after it, at `last_change`.
pub fn result_told(command: &StoredCommand, last_change: Option<Moment>) -> String {
    let is_outdated = last_change.is_some_and(|change| change > command.run.time);
    format!(
        "`{}` {}{}",
        one_line(as_run(command), 30),
        result_word(command),
        if is_outdated { " before its last edit" } else { "" }
    )
}

/// For a check that `failed` and was not run again: a later pass among `commands` that ran the tests which failed in it.
pub fn passed_since<'a>(
    failed: &StoredCommand,
    commands: impl IntoIterator<Item = &'a StoredCommand>,
) -> Option<String> {
    let is_later_pass = |it: &&StoredCommand| it.run.time > failed.run.time && it.run.result == CommandResult::Passed;
    let pass = commands.into_iter().filter(is_later_pass).filter(|it| ran_failed_tests(it, failed)).last()?;
    Some(format!("the tests that it named have since passed in `{}`", one_line(name(&pass.run), 40)))
}

/// Each check or other command once, with how its results went. Checks come last, and of them those that ever failed,
/// so they are the last to be cut.
pub fn commands_told<'a>(commands: impl IntoIterator<Item = &'a StoredCommand>, detail: Detail) -> Option<String> {
    let (mut by_name, mut places) = (Vec::<Vec<&StoredCommand>>::new(), std::collections::HashMap::new());
    for command in commands {
        let place = *places.entry(name(&command.run)).or_insert(by_name.len());
        by_name.resize_with(by_name.len().max(place + 1), Vec::new);
        by_name[place].push(command);
    }
    let last_failure =
        |runs: &[&'a StoredCommand]| runs.iter().copied().rfind(|it| it.run.result == CommandResult::Failed);
    by_name.sort_by_key(|runs| {
        (runs[0].kind != CommandKind::Other, last_failure(runs).is_some(), runs[0].kind == CommandKind::Test)
    });
    let told = |runs: &Vec<&'a StoredCommand>| {
        let streak = |streak: &[&StoredCommand]| match streak.len() {
            1 => result_word(streak[0]).to_owned(),
            count => format!("{} {}", result_word(streak[0]), counted(count, "time")),
        };
        let streaks: Vec<_> = runs.chunk_by(|a, b| result_word(a) == result_word(b)).map(streak).collect();
        let why = last_failure(runs).and_then(|it| it.failure.as_deref());
        let why = why.map(|line| format!(" (failure: {})", detail.briefer().quote(line))).unwrap_or_default();
        format!("`{}` {}{why}", one_line(as_run(runs[0]), detail.text_bytes / 3), detail.some(&streaks, ", then "))
    };
    (!by_name.is_empty()).then(|| detail.some(&by_name.iter().map(told).collect::<Vec<_>>(), "; "))
}
