//! Random file operations, pauses, restarts and upkeep, with stock git as the oracle for what counts.

use std::fs;

use belay_history::{Settings, SnapshotId};
use belay_testkit::{Project, seeded};
use proptest::prelude::*;
use proptest::sample::select;

use crate::fixture::{Files, Fixture, eager, files_in, on_request};

const NAMES: &[&str] = &["a", "b", "a.o", "a b"];
const PATTERNS: &[&str] =
    &["a", "/b", "*.o", "!a.o", "a/", "!a", "b/*", "**/b/a", "a*", "!*/", "a/**", "[ab]", "a\\ b", "?", "#a"];

#[derive(Clone, Debug)]
#[cfg_attr(not(unix), expect(dead_code, reason = "links and the executable bit are left out there"))]
enum Step {
    Write(String, u8),
    Remove(String),
    Rename(String, String),
    Ignore(String, Vec<&'static str>),
    Link(String),
    MakeExecutable(String),
    Track(String),
    Untrack(String),
    Look,
    Checkpoint,
    Compact,
    WhilePaused(Vec<Step>),
    WhileStopped(Vec<Step>),
}

fn file_step() -> impl Strategy<Value = Step> {
    let path = || prop::collection::vec(select(NAMES), 1..=3).prop_map(|names| names.join("/"));
    let ignore_file = select(&[".gitignore", ".gitignore", "a/.gitignore", "b/a/.gitignore", ".git/info/exclude"][..]);
    prop_oneof![
        8 => (path(), 0..5_u8).prop_map(|(path, content)| Step::Write(path, content)),
        2 => path().prop_map(Step::Remove),
        4 => (path(), path()).prop_map(|(from, to)| Step::Rename(from, to)),
        3 => (ignore_file, prop::collection::vec(select(PATTERNS), 0..3)).prop_map(|(file, lines)| Step::Ignore(file.into(), lines)),
        1 => path().prop_map(Step::Link),
        1 => path().prop_map(Step::MakeExecutable),
        2 => path().prop_map(Step::Track),
        1 => path().prop_map(Step::Untrack),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    let several = || prop::collection::vec(file_step(), 0..5);
    prop_oneof![
        24 => file_step(),
        8 => Just(Step::Look),
        1 => Just(Step::Checkpoint),
        1 => Just(Step::Compact),
        1 => several().prop_map(Step::WhilePaused),
        1 => several().prop_map(Step::WhileStopped),
    ]
}

/// Clears the way for a file at `path`.
fn make_room(project: &Project, path: &str) {
    for end in path.match_indices('/').map(|(end, _)| end).chain([path.len()]) {
        if project.path(&path[..end]).symlink_metadata().is_ok_and(|found| !found.is_dir() || end == path.len()) {
            project.remove(&path[..end]);
        }
    }
}

fn change_files(project: &Project, step: &Step) {
    match step {
        Step::Write(path, content) => {
            if !project.path(path).is_file() {
                make_room(project, path);
            }
            project.write(path, [*content; 4]);
        }
        Step::Ignore(path, lines) => {
            make_room(project, path);
            project.write(path, lines.join("\n"));
        }
        Step::Remove(path) => make_room(project, path),
        // Many of these fail, which changes nothing.
        Step::Rename(from, to) => drop(fs::rename(project.path(from), project.path(to))),
        Step::Track(path) => drop(project.git_command().args(["add", "-f", path]).output()),
        Step::Untrack(path) => drop(project.git_command().args(["rm", "-rf", "--cached", path]).output()),
        #[cfg(unix)]
        Step::Link(path) => {
            make_room(project, path);
            project.symlink(path, "nowhere");
        }
        #[cfg(unix)]
        Step::MakeExecutable(path) if project.path(path).is_file() => {
            project.chmod(path, 0o755);
        }
        _ => {}
    }
}

fn look(repo: &Fixture) -> (SnapshotId, Files) {
    let (now, listed, mut expected) = (repo.save().id, repo.listed_by_git(), files_in(repo.root()));
    expected.retain(|path, _| listed.contains(&path.to_string()));
    assert_eq!(repo.files_at(now), expected);
    (now, expected)
}

fn run(steps: &[Step], settings: Settings, most_watches: usize) {
    let mut repo = Fixture::custom(Project::empty().committed(), settings, "", most_watches);
    let mut seen = Vec::new();
    for step in steps {
        match step {
            Step::Look => seen.push(look(&repo)),
            Step::Checkpoint => drop(repo.checkpoint("Step")),
            Step::Compact => repo.recorder.compact().unwrap(),
            Step::WhilePaused(steps) => {
                repo.recorder.pause();
                steps.iter().for_each(|step| change_files(&repo, step));
                repo.recorder.resume();
            }
            Step::WhileStopped(steps) => {
                repo.restart_after(|repo| steps.iter().for_each(|step| change_files(repo, step)))
            }
            step => change_files(&repo, step),
        }
    }
    seen.push(look(&repo));
    for (n, (id, files)) in seen.iter().enumerate() {
        let copy = repo.beside(&format!("copy{n}"));
        repo.store().export(*id, &[], &copy).unwrap();
        assert_eq!(files_in(&copy), *files);
    }
    assert_eq!(repo.recorder.find_damage().unwrap(), [""; 0]);
    repo.fsck();
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn now_equals_the_folder_and_earlier_snapshots_come_back_exactly(steps in prop::collection::vec(step(), 20..80), mode in 0..4) {
        let racing = Settings { settle: std::time::Duration::ZERO, ..eager() };
        run(&steps, if mode == 0 { racing } else { on_request() }, if mode == 1 { 0 } else { usize::MAX });
    }
}
