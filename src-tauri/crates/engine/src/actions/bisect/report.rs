//! What a bisection answers.

use std::collections::BTreeSet;
use std::path::PathBuf;

use belay_history::Snapshot;

use super::{
    label,
    search::Verdict,
    trial::{Trial, Trials},
};
use crate::{
    actions::{
        wording::{listed, named},
        workspace::Workspace,
    },
    reads::{Budget, Patches},
    requests::{Answer, AnswerStatus, OrAnswer},
    sessions::Author,
    text::{counted, one_line},
};

const DIFF_TOKENS: u64 = 2000;

/// `states` runs from the last that passed to the first that failed. Any between them could not be tested.
pub(super) fn found(workspace: &Workspace, trials: &Trials, states: &[Snapshot], failure: &Trial) -> OrAnswer<Answer> {
    let (good, bad, store) = (&states[0], &states[states.len() - 1], workspace.recorder.store());
    let (reads, repo) = (workspace.reads, workspace.repo);
    let author = reads.author_of_snapshot(repo, bad)?;
    let origin = match author {
        Author::Git => "It came from git, and not from an edit.".into(),
        Author::Person | Author::Unknown(_) => format!("It was saved {}.", reads.by_whom(&author, bad, 100)?),
        _ => format!("It was made {}.", reads.by_whom(&author, bad, 100)?),
    };
    let (name, subject) = (label(workspace, bad), one_line(&bad.subject, 100));
    let summary = match states.len() - 2 {
        0 => format!("The first bad save is {name}: {subject}. {origin}"),
        skipped => format!(
            "The first save known to be bad is {name}: {subject}. {origin} The cause may also lie in the {} just \
             before it, which could not be tested.",
            counted(skipped, "skipped save")
        ),
    };
    let mut changes = store.changes(Some(good.id), bad.id)?;
    changes.retain(|it| {
        it.old_path.iter().chain([&it.path]).all(|path| workspace.closed(path.as_bytes(), false).is_none())
    });
    let narrower = "what_changed from last_good to first_bad shows more.";
    let diff = Patches::new(&store, changes)?.render(Budget::new(Some(DIFF_TOKENS))?, narrower);
    let skipped: Vec<_> = states[1..states.len() - 1].iter().map(|state| state.id.short()).collect();
    let mut answer = Answer::new(AnswerStatus::Done, summary)
        .with("first_bad", bad.id.short())
        .with("last_good", good.id.short())
        .with("skipped", listed(&skipped))
        .with("runs", trials.count)
        .with("warnings", notes(trials, false))
        .with(
            "output",
            format!("{diff}\nThe command there {}:\n{}", &failure.account[name.len() + 1..], failure.output),
        );
    if let [work] = &reads.works_of(&author)?[..] {
        answer = answer.with("sessionId", work.session.id.as_str());
        if work.turn.is_some() {
            answer = answer.with("turn", work.id());
        }
    }
    Ok(answer.next("Mend what the diff shows, or `restore` those files at last_good."))
}

/// The answer when the `good` or the `bad` end does not behave as its name says.
pub(super) fn wrong_end(trials: &Trials, end: &str, trial: Trial) -> Answer {
    let advice = match (end, trial.verdict) {
        (_, Verdict::Good) => {
            "Check the command, or give a `bad` at which it fails. The cause may lie in an ignored file."
        }
        ("good", _) => "Give an earlier `good`, or a `setup` that builds or installs what the output says is missing.",
        _ => "Give a `bad` that can be tested, or mend `setup`.",
    };
    let summary = format!("Nothing can be bisected: in the scratch copy, the {end} snapshot {}.", trial.account);
    Answer::new(AnswerStatus::Failed, summary)
        .with("warnings", notes(trials, true))
        .with("output", trial.output)
        .next(advice)
}

/// How the copy differs from the live folder. What it lacks matters only if the command did not work there.
fn notes(trials: &Trials, has_failed: bool) -> Vec<String> {
    let names = |paths: &[PathBuf]| {
        named(&Vec::from_iter(paths.iter().map(|path| path.display().to_string()).collect::<BTreeSet<_>>()))
    };
    let (copy, mut notes) = (&trials.copy, Vec::new());
    if !copy.redirected.is_empty() {
        notes.push(format!(
            "These led back into the live folder, and were pointed at the copy: {}.",
            names(&copy.redirected)
        ));
    }
    if !copy.missing.is_empty() {
        notes.push(format!("These were too large or unreadable, and are not in the copy: {}.", names(&copy.missing)));
    }
    if has_failed {
        notes.push("The copy has no .git, secrets, excluded files or build caches, and nothing from above it.".into());
        notes.push("If both ends give one result, an editable install or a link may lead to the live folder.".into());
    }
    notes
}
