//! What assistants did in a day, and what of their work was taken back.

use std::collections::BTreeSet;

use super::{Day, LONGEST_ITEM, is_open};
use crate::{
    Error, Result,
    api::{Outcome, WorkingDay},
    db::Session,
    memory::taken_back::{self, Gone},
    reads::{Reads, TurnFacts},
    repos::Repo,
    sessions::Work,
    text::{first_paths, one_line},
};

/// Work is seldom taken back after so many later sessions.
const SESSIONS_READ: u32 = 300;
/// A prompt of fewer words, such as "yes, go on", only continues the task before it.
const FEWEST_WORDS: usize = 4;

/// One thing that was asked for: a prompt, and the short ones that follow it.
struct Task<'a> {
    asked: &'a str,
    said: Option<&'a str>,
    files: BTreeSet<String>,
    is_of_the_day: bool,
    turns: &'a [TurnFacts],
}

/// Gives the files that imported sessions edited. Belay took those saves for the person's.
pub fn add(reads: &Reads, repo: &Repo, day: Day, account: &mut WorkingDay) -> Result<BTreeSet<String>> {
    let (index, mut imported) = (reads.indexes.of(repo), BTreeSet::new());
    let mut sessions = reads.db.last_active_sessions(repo.id, SESSIONS_READ)?;
    sessions.retain(|session| session.started < day.end);
    sessions.sort_by_key(|session| session.started);
    for session in &sessions {
        let attempt = index.attempt(&session.id)?;
        let of_session = attempt.files.iter().filter_map(|file| Some((file.path.to_string(), file.taken_back?)));
        let of_session: Gone = of_session.collect();
        let went_that_day = |seq: Option<i64>| {
            Ok::<_, Error>(seq.map(|seq| index.place(seq)).transpose()?.is_some_and(|it| day.holds(it.taken_at)))
        };
        if session.active < day.start && !index.has_taken_back_between(&session.id, day.start, day.end)? {
            continue;
        }
        let turns = reads.turns_of(repo, session, &[])?;
        let tasks =
            if turns.is_empty() { vec![whole(reads, repo, session, day)?] } else { tasks(session, &turns, day) };
        let is_reverted = reads.reverted_at(repo, session, &turns)?.is_some();
        let mut lines = Vec::new();
        for mut task in tasks {
            task.files.retain(|path| is_open(reads, path));
            let mut gone = gone_of(reads, repo, session, &task)?;
            gone.extend(
                of_session.iter().filter(|it| task.files.contains(it.0)).map(|(path, seq)| (path.clone(), *seq)),
            );
            let is_gone = taken_back::is_all(&gone, &task.files) || (is_reverted && !task.files.is_empty());
            imported.extend(task.files.iter().filter(|_| session.is_imported && task.is_of_the_day).cloned());
            if task.is_of_the_day || (is_gone && went_that_day(gone.values().max().copied())?) {
                task.files.extend(gone.into_keys().filter(|_| is_gone));
                lines.push((is_gone, task));
            }
        }
        let has_changes = lines.iter().any(|(_, task)| !task.files.is_empty());
        for (at, (is_gone, task)) in lines.iter().enumerate() {
            match (is_gone, task.files.is_empty()) {
                (true, _) => {
                    account.taken_back.push(told(session, &Task { said: None, files: task.files.clone(), ..*task }))
                }
                (false, false) => account.done.push(told(session, task)),
                // Questions along the way are not worth a line each.
                (false, true) => account.looked_into.extend((at == 0 && !has_changes).then(|| told(session, task))),
            }
        }
    }
    Ok(imported)
}

/// The files in which no turn of a task has left a change.
fn gone_of(reads: &Reads, repo: &Repo, session: &Session, task: &Task<'_>) -> Result<Gone> {
    let (mut gone, mut kept) = (Gone::new(), BTreeSet::new());
    for turn in task.turns {
        let of_turn = taken_back::of_turn(reads, repo, session, turn)?;
        kept.extend(turn.files.own.iter().filter(|path| !of_turn.contains_key(*path)));
        gone.extend(of_turn);
    }
    gone.retain(|path, _| !kept.contains(path));
    Ok(gone)
}

/// A task that reaches into the day has only that day's files and words.
fn tasks<'a>(session: &'a Session, turns: &'a [TurnFacts], day: Day) -> Vec<Task<'a>> {
    let is_short = |it: &TurnFacts| {
        // Some languages have no spaces.
        it.turn.prompt.as_ref().is_none_or(|it| it.is_ascii() && it.split_whitespace().count() < FEWEST_WORDS)
    };
    let task = |turns: &'a [TurnFacts]| {
        let is_of_the_day = turns.iter().any(|it| day.holds(it.turn.started));
        let counted =
            || turns.iter().filter(|it| day.holds(it.turn.started) || (!is_of_the_day && it.turn.started < day.start));
        let last_to_change = counted().rfind(|it| !it.files.own.is_empty()).or_else(|| counted().next_back());
        Task {
            asked: turns[0].turn.prompt.as_deref().unwrap_or(&session.goal),
            said: last_to_change.and_then(|it| it.turn.closing_words.as_deref()),
            files: counted().flat_map(|it| it.files.own.iter().cloned()).collect(),
            is_of_the_day,
            turns,
        }
    };
    // "Fix CSV export" is as short, and shows itself a new task by changing other files.
    let goes_on = |last: &TurnFacts, next: &TurnFacts| {
        let (before, after) = (&last.files.own, &next.files.own);
        is_short(next) && (before.is_empty() || after.is_empty() || !before.is_disjoint(after))
    };
    turns.chunk_by(goes_on).map(task).collect()
}

/// A session without hooks is one task. What changed during it may be the person's too.
fn whole<'a>(reads: &Reads, repo: &Repo, session: &'a Session, day: Day) -> Result<Task<'a>> {
    let work = Work { session: session.clone(), turn: None };
    let files = reads.sessions.files_changed_by(repo, &work, repo.store()?.resolve("now")?)?;
    let (is_of_the_day, said) = (session.active >= day.start, session.notes.as_deref());
    Ok(Task { asked: &session.goal, said, files: &files.own | &files.unknown, is_of_the_day, turns: &[] })
}

fn told(session: &Session, task: &Task<'_>) -> String {
    let first_line = |text: &str| one_line(text.lines().next().unwrap_or_default(), LONGEST_ITEM);
    let claim = match session.outcome {
        Some(Outcome::Failed) => ", which says it failed",
        Some(Outcome::Abandoned) => ", which gave up",
        Some(Outcome::Worked) | None => "",
    };
    let files = if task.files.is_empty() { String::new() } else { format!(": {}", first_paths(&task.files)) };
    let said = task.said.map(|words| format!(". It said: \"{}\"", first_line(words))).unwrap_or_default();
    format!("{} (with {}{claim}{files}){said}", first_line(task.asked), session.client)
}
