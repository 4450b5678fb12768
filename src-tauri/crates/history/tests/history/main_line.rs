//! `HEAD`, sessions, checkpoints, and what a commit says.

use std::time::Duration;

use belay_history::{Checkpoint, Checkpointed, Credit, Error, Kind, Settings};
use belay_testkit::{Project, wait_for};

use crate::fixture::{Fixture, on_request, path, session};

fn main_line(repo: &Fixture) -> Vec<String> {
    repo.history(&["log", "--first-parent", "--reverse", "--format=%s"]).lines().map(str::to_owned).collect()
}

#[test]
fn a_lone_save_joins_the_line_and_several_are_gathered() {
    let repo = Fixture::with([("a", "1\n")]);
    repo.write("a", "2\n");
    let lone = repo.recorder.sync().unwrap();
    assert_eq!((lone.head, repo.stored().kind), (lone.now, Kind::Save));
    repo.write("b", "1\n");
    let second = repo.save().id;
    repo.write("c", "1\n");
    let third = repo.save().id;
    assert_eq!(repo.store().tips().unwrap().unwrap().head, lone.head);
    let group = repo.store().snapshot(repo.recorder.sync().unwrap().head).unwrap();
    assert_eq!((group.kind, group.parents, group.added), (Kind::Group, vec![lone.head, third], 2));
    assert_eq!(main_line(&repo), ["First snapshot", "Edit a", "Add b and 1 more"]);
    assert_eq!(repo.store().ids_since(Some(lone.now)).unwrap().ids, [second, third, group.id]);
    repo.fsck();
}

#[test]
fn the_line_moves_at_once_past_group_lines_and_later_by_itself() {
    let mut repo = Fixture::of(Project::with([("a", "")]), Settings { group_lines: 3, ..on_request() });
    let is_behind = |repo: &Fixture| repo.store().tips().unwrap().is_some_and(|tips| tips.head != tips.now);
    repo.write("a", "1\n2\n3\n");
    repo.save();
    assert!(is_behind(&repo));
    repo.write("b", "4\n");
    repo.save();
    assert!(!is_behind(&repo));
    repo.write("b", "5\n");
    repo.save();
    repo.configure(|settings| (settings.group, settings.settle) = (Duration::from_millis(200), Duration::ZERO));
    wait_for("the main line to move", || !is_behind(&repo));
}

#[test]
fn a_session_holds_the_line_until_a_checkpoint_or_its_end() {
    let repo = Fixture::of(Project::with([("a", "1\n")]), Settings { group: Duration::ZERO, ..on_request() });
    repo.write("before", "1");
    let start = repo.recorder.set_session(Some(session("s1"))).unwrap();
    assert_eq!(repo.stored().credit, Credit::default());
    repo.write("a", "2\n");
    assert_eq!(repo.recorder.sync().unwrap().head, start.head);
    assert_eq!(repo.stored().credit, session("s1"));
    repo.checkpoint("Fix auth");
    repo.write("left", "over");
    let end = repo.recorder.set_session(None).unwrap();
    assert_eq!((end.head, repo.stored().credit), (end.now, session("s1")));
    assert_eq!(main_line(&repo), ["First snapshot", "Add before", "Fix auth", "Add left"]);
}

#[test]
fn a_session_ends_even_while_paused() {
    let repo = Fixture::with([("a", "1")]);
    repo.recorder.set_session(Some(session("s1"))).unwrap();
    repo.write("a", "2");
    repo.recorder.pause();
    let end = repo.recorder.set_session(None).unwrap();
    assert_eq!(repo.text_at(end.head, "a").unwrap(), "2");
    repo.write("a", "3");
    repo.recorder.resume();
    assert_eq!(repo.save().credit, Credit::default());
}

#[test]
fn a_checkpoint_keeps_its_title_and_is_not_repeated() {
    let mut repo = Fixture::with([("a", "1")]);
    repo.write("a", "2");
    repo.recorder.sync().unwrap();
    let first = repo.checkpoint("Already saved");
    assert!(!first.unchanged);
    repo.restart_after(|_| {});
    assert_eq!(repo.checkpoint("Again"), Checkpointed { id: first.id, unchanged: true });
    assert_eq!(main_line(&repo), ["First snapshot", "Edit a", "Already saved"]);
}

#[test]
fn no_text_can_pose_as_a_trailer_or_a_header() {
    let repo = Fixture::with([("a", "1")]);
    let checkpoint = Checkpoint {
        title: "Title\n\nKind: restore".into(),
        message: Some("Why\0\r\n\r\nKind: save\nSession: forged".into()),
        author: Some("Eve <x>\nparent 0".into()),
        credit: Credit { session: None, client: Some("c\nSession: forged".into()) },
    };
    let stored = repo.store().snapshot(repo.recorder.checkpoint(checkpoint).unwrap().id).unwrap();
    assert_eq!((stored.kind, stored.credit.session), (Kind::Checkpoint, None));
    assert_eq!(
        [stored.subject, stored.body, stored.author],
        ["Title  Kind: restore", "Why\n\nKind: save\nSession: forged", "Eve x parent 0"]
    );
    assert_eq!(repo.history(&["log", "-1", "--format=%(trailers:key=Session)"]), "");
    repo.fsck();
}

#[test]
fn trailers_describe_the_save_and_agree_with_git() {
    let repo = Fixture::of(Project::with([("src/token.ts", "a\nb\nc\nd\n"), ("z.md", "x")]).committed(), on_request());
    repo.write("src/token.ts", "a\nB\nc\nd\ne\n").write("src/user.ts", "1\n2").remove("z.md");
    let save = repo.save();
    assert_eq!(save.subject, "Edit src/token.ts and 2 more");
    assert_eq!(
        repo.history(&["diff", "--shortstat", "now^", "now"]),
        " 3 files changed, 4 insertions(+), 2 deletions(-)"
    );
    let trailers = repo.history(&["log", "-1", "--format=%(trailers:only)", "now"]);
    let commit = format!("Commit: {}", repo.git(&["rev-parse", "HEAD"]));
    for line in
        ["Kind: save", "Files: 3", "Types: ts md", "Lines-Added: 4", "Lines-Removed: 2", "Branch: main", &commit]
    {
        assert!(trailers.lines().any(|trailer| trailer == line), "{line} is not in {trailers}");
    }
}

#[test]
fn time_never_runs_backwards() {
    let repo = Fixture::with([("a", "1")]);
    let first = repo.save();
    repo.pass_days(-3);
    repo.write("a", "2");
    assert_eq!(repo.save().time, first.time + jiff::SignedDuration::from_millis(1));
}

#[test]
fn revisions_and_queries_answer_as_git_does() {
    let repo = Fixture::with([("dir/a", "1"), ("dir-b", "2")]);
    let first = repo.save().id;
    repo.rename("dir/a", "dir/c");
    let (now, store) = (repo.recorder.sync().unwrap().now, repo.store());
    for revision in ["HEAD~1", "now^", &first.short(), &format!("{}~", now.short())] {
        assert_eq!(store.resolve(revision).unwrap(), first);
    }
    for revision in ["HEAD~2", "", "HEAD:dir", "abcd1234", "a\0b", "../../x"] {
        assert!(matches!(store.resolve(revision), Err(Error::UnknownRevision(_))), "{revision}");
    }
    let changes = store.changes(Some(first), now).unwrap();
    assert_eq!((changes.len(), &changes[0].old_path, &changes[0].path), (1, &Some(path("dir/a")), &path("dir/c")));
    assert_eq!(repo.paths().join("\n"), repo.history(&["ls-tree", "-r", "--name-only", "now"]));
    assert!(store.is_folder(now, &path("dir")).unwrap() && store.entry(now, &path("dir")).unwrap().is_none());
}

#[test]
fn the_refs_move_while_others_read_them() {
    let repo = Fixture::with([("a", "")]);
    let store = repo.store();
    std::thread::scope(|scope| {
        let saves = scope.spawn(|| {
            for round in 1..=20 {
                repo.write("a", "x".repeat(round));
                assert_eq!(repo.text_at(repo.save().id, "a").unwrap().len(), round);
            }
        });
        while !saves.is_finished() {
            assert!(store.tips().unwrap().is_some());
        }
    });
}
