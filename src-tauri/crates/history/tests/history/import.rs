//! A `.shadowgit.git` history comes in under the main line.

use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use belay_history::{Kind, Recorder, Setup, Watcher};
use belay_testkit::Project;

use crate::fixture::{Fixture, files_in, on_request, setup};

/// A project whose ShadowGit history has `count` commits, a minute apart, that each rewrite `a.txt`.
fn with_shadowgit(count: usize) -> Project {
    let project = Project::with([("a.txt", "today\n")]);
    project.git(&["init", "-q", "--bare", ".shadowgit.git"]);
    let mut git = project
        .git_command()
        .args(["--git-dir", ".shadowgit.git", "fast-import", "--quiet"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    for n in 0..count {
        let who = format!("Tool <tool@example.invalid> {} +0200", 1_700_000_000 + 60 * n);
        let message = format!("Step {n}\n\nBecause.\n\nKind: forged");
        let file = format!("M 100644 inline a.txt\ndata <<END\nversion {n}\nEND\n");
        write!(
            git.stdin.as_ref().unwrap(),
            "commit refs/heads/main\ncommitter {who}\ndata <<END\n{message}\nEND\n{file}"
        )
        .unwrap();
    }
    drop(git.stdin.take());
    assert!(git.wait().unwrap().success());
    project
}

#[test]
fn messages_authors_and_dates_are_kept_and_the_original_is_untouched() {
    let project = with_shadowgit(3);
    let before = files_in(&project.path(".shadowgit.git"));
    let mut repo = Fixture::of(project, on_request());
    repo.restart_after(|_| {});
    let format = "--format=%an <%ae> %aI %s %T";
    assert_eq!(repo.history(&["log", format, "HEAD^"]), repo.git_in(&repo.path(".shadowgit.git"), &["log", format]));
    let last = repo.store().snapshot(repo.stored().parents[0]).unwrap();
    assert_eq!((last.kind, last.time.as_second(), last.added, last.removed), (Kind::Imported, 1_700_000_120, 1, 1));
    assert_eq!(last.body, "Because.\n\nKind: forged");
    assert_eq!((repo.stored().kind, repo.paths()), (Kind::First, vec!["a.txt".to_owned()]));
    assert_eq!(files_in(&repo.path(".shadowgit.git")), before);
    repo.fsck();
}

#[test]
fn an_import_that_was_cut_short_carries_on() {
    let project = with_shadowgit(2010);
    let watcher = Watcher::new(&project.beside("markers"));
    let recorder = Recorder::start(Setup { paused: true, ..setup(&project, &on_request(), &watcher) }).unwrap();
    let packs = AtomicUsize::new(0);
    recorder.store().on_step(move |step| match step == "write a pack" && packs.fetch_add(1, Ordering::SeqCst) > 0 {
        true => Err(std::io::ErrorKind::StorageFull.into()),
        false => Ok(()),
    });
    recorder.resume();
    recorder.wait_until_read().unwrap_err();
    let imported = recorder.store().ids_since(None).unwrap().ids;
    drop((recorder, watcher));
    let repo = Fixture::of(project, on_request());
    let ids = repo.store().ids_since(None).unwrap().ids;
    assert_eq!((imported.len(), ids.len(), ids.starts_with(&imported)), (2000, 2011, true));
    repo.fsck();
}

#[test]
fn a_damaged_one_is_reported_and_does_not_stop_recording() {
    let project = with_shadowgit(3);
    project.rename(".shadowgit.git/objects", "../lost").write(".shadowgit.git/objects/junk", "");
    let repo = Fixture::of(project, on_request());
    assert!(repo.has_warning(".shadowgit.git could not be brought in"));
    assert_eq!(repo.paths(), ["a.txt"]);
    repo.fsck();
}
