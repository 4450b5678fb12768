//! Random edits and git commands, with saves at random between them. Each edit replaces one original line with a
//! word of its own, so the truth about every line is known.

use std::collections::BTreeSet;

use belay_history::{Kind, SnapshotId};
use belay_testkit::{Project, noise};

use crate::fixture::{Fixture, assert_now_is_the_folder, on_request};

const FILES: [&str; 3] = ["a", "b", "c"];
const ACTIONS: usize = 30;
/// Some fail, as they would for a person. None conflicts, since no two edits are near each other.
const COMMANDS: [&str; 14] = [
    "commit -qam Work",
    "commit -qam Work",
    "switch -q main",
    "switch -q side",
    "checkout -qf main",
    "merge -q --no-edit side",
    "rebase -q main",
    "pull -q --rebase --autostash . main",
    "stash -q",
    "stash pop -q",
    "reset -q --hard",
    "reset -q --hard HEAD~1",
    "reset -q --soft HEAD~1",
    "reset -q HEAD~1",
];

fn words(repo: &Fixture, id: SnapshotId) -> BTreeSet<String> {
    let texts = FILES.map(|file| repo.text_at(id, file).unwrap());
    texts.iter().flat_map(|text| text.lines()).filter(|line| line.starts_with("edit")).map(str::to_owned).collect()
}

/// What went wrong, with the story that led there.
fn play(seed: u64) -> Option<String> {
    let text: String = (0..ACTIONS * 3).map(|n| format!("line {n}\n")).collect();
    let project = Project::with(FILES.map(|file| (file, &text))).committed();
    project.git(&["switch", "-qc", "side"]);
    let repo = Fixture::of(project, on_request());
    let (start, mut story) = (repo.save().id, Vec::new());
    for (turn, dice) in noise(seed, ACTIONS * 3).chunks(3).enumerate() {
        // Two stories cannot be told from their end: an edit after a forced switch within one commit, and a commit
        // between a stash and its pop.
        let mut must_save = false;
        if dice[0] % 5 < 2 {
            let file = FILES[usize::from(dice[1]) % FILES.len()];
            repo.write(file, repo.read(file).replace(&format!("line {}\n", turn * 3), &format!("edit {turn}\n")));
            story.push(format!("edit {turn} in {file}"));
        } else {
            let command = COMMANDS[usize::from(dice[1]) % COMMANDS.len()];
            let is_stash_unsaved =
                story.iter().rev().take_while(|it| !it.starts_with("SAVE")).any(|it| it == "stash -q");
            must_save = command.contains("-qf") || (command.starts_with("commit") && is_stash_unsaved);
            let output = repo.git_command().args(command.split(' ')).output().unwrap();
            story.push(format!("{command}{}", if output.status.success() { "" } else { " (failed)" }));
        }
        if must_save || dice[2] % 2 == 0 {
            story.push(format!("SAVE {:?}", repo.save().id));
        }
    }
    assert_now_is_the_folder(&repo);
    let (store, mut before, mut ever) = (repo.store(), BTreeSet::new(), BTreeSet::new());
    for id in store.ids_since(Some(start)).unwrap().ids {
        let (kind, after) = (store.snapshot(id).unwrap().kind, words(&repo, id));
        let is_true = match kind {
            Kind::Group => true,
            Kind::Save => after.is_superset(&before) && after.difference(&before).all(|word| !ever.contains(word)),
            _ => after.is_subset(&ever),
        };
        if !is_true {
            return Some(format!("seed {seed}: {kind:?} {id:?} led from {before:?} to {after:?} in {story:?}"));
        }
        ever.extend(after.iter().cloned());
        before = after;
    }
    None
}

#[test]
fn every_edit_first_shows_in_a_save_and_saves_hold_nothing_else() {
    let wrong: Vec<_> = (0..6).filter_map(play).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
