//! A turn's own diff, taking a part of it back, and committing it.

use super::*;
use crate::world::assert_has;

const SHOUT: &str = "Shout two lines";

/// A turn that changes lines 5 and 25 and adds a file, while the person changes line 15. Gives the turn's id.
fn shouted(world: &World) -> String {
    let talk = world.conversation("claude-code", "one");
    talk.asked(SHOUT).edits("a.txt", "line 5", "FIVE");
    world.type_in("a.txt", "line 15", "mine");
    talk.edits("a.txt", "line 25", "TWENTY-FIVE").writes("new.txt", "new\n").says("Both are loud now.");
    talk.session(SHOUT).turns[0].id.clone()
}

fn numbered_world() -> World {
    world_with(&[("a.txt", &numbered(|_| None)), ("b.txt", "b\n")])
}

fn with_lines(changed: &[(usize, &'static str)]) -> String {
    numbered(|number| changed.iter().find(|(at, _)| *at == number).map(|(_, text)| *text))
}

fn changed_lines(file: &FileDiff) -> Vec<&str> {
    file.hunks.iter().flat_map(|hunk| &hunk.lines).map(String::as_str).filter(|line| !line.starts_with(' ')).collect()
}

impl World {
    fn work_diff(&self, id: &str) -> Diff {
        self.owner(GetWorkDiff { repo: REPO.into(), session: id.into(), path: None })
    }

    fn take_back(&self, id: &str, path: &str, hunk: Option<usize>) -> PlanUndoPart {
        let file = self.work_diff(id).files.into_iter().find(|file| file.path == path).unwrap();
        let hunk = hunk.map(|at| file.hunks[at].clone());
        PlanUndoPart { repo: REPO.into(), session: id.into(), path: path.into(), old_path: file.old_path, hunk }
    }

    fn drafted(&self, id: &str) -> CommitWork {
        let CommitDraft { message, fingerprint, .. } =
            self.owner(PreviewCommit { repo: REPO.into(), session: id.into() });
        CommitWork { repo: REPO.into(), session: id.into(), message, fingerprint }
    }

    /// A file in the last commit, or with an empty `at`, in the index.
    fn in_git(&self, at: &str, path: &str) -> String {
        format!("{}\n", self.project.git(&["show", &format!("{at}:{path}")]).trim_end_matches('\n'))
    }
}

#[test]
fn a_turns_diff_has_only_its_own_lines_and_one_hunk_or_file_can_be_taken_back() {
    let world = numbered_world();
    let turn = shouted(&world);
    let diff = world.work_diff(&turn);
    assert_eq!(changed_lines(&diff.files[0]), ["-line 5", "+FIVE", "-line 25", "+TWENTY-FIVE"]);
    assert_eq!(diff.files.len(), 2);

    world.type_in("a.txt", "line 26\n", "later\nlines\n");
    world.apply(world.owner(world.take_back(&turn, "a.txt", Some(1))));
    assert_eq!(world.project.read("a.txt"), with_lines(&[(5, "FIVE"), (15, "mine"), (26, "later\nlines")]));
    assert_has(&world.refused(world.take_back(&turn, "a.txt", Some(1))).message, &["nothing to undo"]);
    world.apply(world.owner(world.take_back(&turn, "a.txt", None)));
    assert_eq!(world.project.read("a.txt"), with_lines(&[(15, "mine"), (26, "later\nlines")]));
    assert!(world.project.exists("new.txt"));
}

#[test]
fn a_moved_file_is_shown_and_taken_back_as_one() {
    let world = numbered_world();
    let talk = world.conversation("claude-code", "one");
    talk.asked("Move").runs("mv b.txt c.txt", |it| _ = it.project.rename("b.txt", "c.txt")).says("Moved.");
    let session = talk.session("Move").id;
    assert_eq!(world.work_diff(&session).files.len(), 1);
    world.apply(world.owner(world.take_back(&session, "c.txt", None)));
    assert_eq!((world.project.read("b.txt"), world.project.exists("c.txt")), ("b\n".into(), false));
}

#[test]
fn a_file_that_was_moved_and_edited_is_one_change_whose_hunks_can_be_taken_back() {
    let world = numbered_world();
    let talk = world.conversation("claude-code", "one");
    talk.asked("Move").runs("mv a.txt c.txt", |it| _ = it.project.rename("a.txt", "c.txt"));
    talk.edits("c.txt", "line 5", "FIVE").edits("c.txt", "line 25", "TWENTY-FIVE").says("Moved.");
    let session = talk.session("Move").id;
    let [file] = &world.work_diff(&session).files[..] else { panic!("it is not one file") };
    assert_eq!((file.old_path.as_deref(), changed_lines(file).len()), (Some("a.txt"), 4));

    world.apply(world.owner(world.take_back(&session, "c.txt", Some(0))));
    assert_eq!(
        (world.project.read("c.txt"), world.project.exists("a.txt")),
        (with_lines(&[(25, "TWENTY-FIVE")]), false)
    );
}

#[test]
fn a_diff_of_a_renamed_file_has_the_work_that_was_done_under_its_earlier_name() {
    let world = numbered_world();
    let session = shouted(&world);
    world.project.rename("a.txt", "c.txt");
    world.snapshot();
    let path = Some("c.txt".to_owned());
    world.owner(GetTimeline { repo: REPO.into(), path: path.clone(), ..GetTimeline::default() });
    let diff = world.owner(GetWorkDiff { repo: REPO.into(), session, path });
    assert_eq!(Vec::from_iter(diff.files.iter().map(|file| file.path.as_str())), ["a.txt"]);
}

#[test]
fn a_diff_says_what_it_cannot_see_and_whose_author_it_does_not_know() {
    let world = numbered_world();
    let [one, two] = ["one", "two"].map(|id| world.conversation("claude-code", id));
    two.asked("Second");
    one.asked("First").runs("make a", |_| _ = two.runs("make b", |world| world.type_in("b.txt", "b", "built")));
    let session = one.session("First").id;
    assert_has(&world.work_diff(&session).note.unwrap(), &["cannot tell who changed b.txt"]);
    world.owner(SetPaused { repo: None, paused: true });
    assert_has(&world.work_diff(&session).note.unwrap(), &["paused"]);
}

#[test]
fn a_hunk_is_not_taken_back_over_later_work_or_by_an_outdated_view() {
    let world = numbered_world();
    let turn = shouted(&world);
    let mut made_up = world.take_back(&turn, "a.txt", Some(0));
    made_up.hunk.as_mut().unwrap().new_start = 0;
    assert_has(&world.refused(made_up).message, &["no longer the ones that were shown"]);

    let Plan { plan, .. } = world.owner(world.take_back(&turn, "a.txt", Some(0)));
    world.type_in("a.txt", "FIVE\nline 6", "my five\nline 6");
    assert_has(&world.refused(ApplyPlan { plan, leave_out: Vec::new() }).to_string(), &["Preview it again"]);
    assert_has(&world.refused(world.take_back(&turn, "a.txt", Some(0))).message, &["conflict"]);
    assert_has(&world.project.read("a.txt"), &["my five"]);
}

#[test]
fn a_commit_takes_a_turns_lines_and_leaves_the_persons_staged_and_unstaged() {
    let world = numbered_world();
    world.type_in("a.txt", "line 4\n", "staged\n");
    world.type_in("b.txt", "b", "staged b");
    world.project.git(&["add", "--all"]);
    let turn = shouted(&world);
    let on_disk = world.project.read("a.txt");

    let commit = world.drafted(&turn);
    assert_eq!(commit.message, "Shout two lines\n\nBoth are loud now.");
    assert_has(&world.owner(CommitWork { message: "Shout".into(), ..commit }).summary, &["Committed", "Shout"]);
    assert_eq!(world.in_git("HEAD", "a.txt"), with_lines(&[(5, "FIVE"), (25, "TWENTY-FIVE")]));
    assert_eq!(world.in_git("", "a.txt"), with_lines(&[(4, "staged"), (5, "FIVE"), (25, "TWENTY-FIVE")]));
    assert_eq!(world.project.git(&["status", "--porcelain"]).trim_end(), "MM a.txt\nM  b.txt");
    assert_eq!((world.project.read("a.txt"), world.in_git("HEAD", "new.txt")), (on_disk, "new\n".into()));
    assert_has(&world.refused(world.drafted(&turn)).message, &["left to commit"]);
}

#[test]
fn a_forgotten_turns_prompt_leaves_the_audit_entry_of_its_commit() {
    let world = numbered_world();
    let turn = shouted(&world);
    world.owner(world.drafted(&turn));
    let is_quoted = || format!("{:?}", world.owner(GetAudit::default()).audit).contains(SHOUT);
    assert!(is_quoted());
    world.owner(ForgetSession { session: turn });
    assert!(!is_quoted());
}

#[test]
fn what_was_taken_back_is_not_committed_and_an_outdated_preview_is_refused() {
    let world = numbered_world();
    let turn = shouted(&world);
    let outdated = world.drafted(&turn);
    world.apply(world.owner(world.take_back(&turn, "a.txt", Some(0))));
    world.apply(world.owner(world.take_back(&turn, "new.txt", None)));
    assert_has(&world.refused(outdated).message, &["changed since the preview"]);
    assert_has(&world.refused(CommitWork { message: " ".into(), ..world.drafted(&turn) }).message, &["message"]);
    world.owner(world.drafted(&turn));
    assert_eq!(world.in_git("HEAD", "a.txt"), with_lines(&[(25, "TWENTY-FIVE")]));
    assert_eq!(world.project.git(&["ls-tree", "--name-only", "HEAD"]).trim_end(), "a.txt\nb.txt");
}

#[test]
fn turns_that_build_on_each_other_are_committed_in_order_or_as_a_session() {
    for is_whole in [false, true] {
        let world = numbered_world();
        let talk = world.conversation("claude-code", "one");
        talk.asked("Start").writes("c.txt", &numbered(|_| None)).runs("rm b.txt", |it| _ = it.project.remove("b.txt"));
        talk.says("Started.");
        world.type_in("c.txt", "line 20", "mine");
        talk.asked("Go on").edits("c.txt", "line 5", "FIVE").says("Went on.");
        let SessionInfo { id, turns, .. } = talk.session("Start");

        let early = world.refused(PreviewCommit { repo: REPO.into(), session: turns[1].id.clone() });
        assert_has(&early.message, &["c.txt", "not committed yet"]);
        for id in if is_whole { vec![&id] } else { vec![&turns[0].id, &turns[1].id] } {
            world.owner(world.drafted(id));
        }
        assert_eq!(world.in_git("HEAD", "c.txt"), with_lines(&[(5, "FIVE")]));
        assert_eq!(world.project.git(&["status", "--porcelain"]).trim(), "M c.txt");
    }
}

#[test]
fn a_commit_stores_line_ends_as_git_would_and_leaves_filtered_files_to_git() {
    let crlf = numbered(|_| None).replace('\n', "\r\n");
    let world = world_with(&[(".gitattributes", "*.txt text\n*.bin filter=lfs\n"), ("a.txt", &crlf)]);
    let talk = world.conversation("claude-code", "one");
    world.type_in("a.txt", "line 15", "mine");
    talk.asked("Go").edits("a.txt", "line 5", "FIVE").writes("big.bin", "data").says("Done.");
    let session = talk.session("Go").id;
    let left = world.owner(PreviewCommit { repo: REPO.into(), session: session.clone() }).preview.left_alone;
    assert_eq!(left.iter().map(|it| it.path.as_str()).collect::<Vec<_>>(), ["big.bin"]);
    world.owner(world.drafted(&session));
    assert_eq!(world.in_git("HEAD", "a.txt"), with_lines(&[(5, "FIVE")]));
}

#[cfg(unix)]
#[test]
fn the_projects_hook_can_reject_the_commit_and_then_nothing_has_changed() {
    let world = numbered_world();
    let hook = ".git/hooks/pre-commit";
    world.project.write(hook, "#!/bin/sh\ngit diff --cached | grep '^+FIVE' && exit 1\n").chmod(hook, 0o755);
    let turn = shouted(&world);
    let state = || [&["status", "--porcelain"][..], &["rev-parse", "HEAD"]].map(|args| world.project.git(args));
    let before = state();
    assert_has(&world.refused(world.drafted(&turn)).message, &["+FIVE"]);
    assert_eq!(state(), before);
}

#[test]
fn the_windows_timeline_keeps_restores_apart_and_has_turns_that_saved_nothing() {
    let world = numbered_world();
    let start = world.snapshot();
    world.type_in("b.txt", "b", "c");
    world.apply(world.owner(PlanRestore { repo: REPO.into(), at: start, paths: Vec::new() }));
    world.type_in("b.txt", "b", "d");
    world
        .conversation("claude-code", "one")
        .asked("Look")
        .sees("npm test", 1, "")
        .sees("npm test", 0, "")
        .sees("ls", 0, "");

    let page = world.owner(GetTimeline { repo: REPO.into(), for_review: Some(true), ..GetTimeline::default() });
    assert_eq!(
        page.entries.iter().map(|it| it.kind.as_str()).collect::<Vec<_>>(),
        ["save", "restore", "save", "first"]
    );
    assert_eq!((page.sessions[0].goal.as_str(), page.sessions[0].turns[0].ended), ("Look", None));
    let now = Moment::from(world.now());
    let (since, until) = (Moment(now.0 - 60_000), Moment(now.0 + 60_000));
    let bucket = &world.owner(GetActivity { repo: None, since, until, buckets: 1 }).buckets[0];
    assert_eq!((bucket.passed, bucket.failed), (1, 1));
    assert_eq!(world.owner(GetLastPass { repo: REPO.into() }).run.unwrap().command, "npm test");
}

#[test]
fn a_session_is_committed_after_one_of_its_turns_was() {
    let world = numbered_world();
    let talk = world.conversation("claude-code", "one");
    talk.asked(SHOUT)
        .writes("new.txt", "one\n")
        .says("One.")
        .asked("More")
        .writes("new.txt", "one\ntwo\n")
        .says("Two.");
    let session = talk.session(SHOUT);
    world.owner(world.drafted(&session.turns[0].id));
    world.owner(world.drafted(&session.id));
    assert_eq!(world.in_git("HEAD", "new.txt"), "one\ntwo\n");
}

#[test]
fn a_commit_leaves_out_a_line_taken_back_by_hand_keeps_a_moved_file_and_names_an_unrecorded_one() {
    let world = numbered_world();
    let talk = world.conversation("claude-code", "one");
    talk.asked(SHOUT).edits("a.txt", "line 5", "DEBUG").edits("a.txt", "line 7", "fix").writes("new.txt", "new\n");
    talk.runs("./keygen", |world| _ = world.project.write("server.pem", "key\n")).says("Done.");
    world.type_in("a.txt", "DEBUG", "line 5");
    world.project.rename("new.txt", "moved.txt");
    let turn = talk.session(SHOUT).turns[0].id.clone();
    let left_alone = world.owner(PreviewCommit { repo: REPO.into(), session: turn.clone() }).preview.left_alone;
    assert_eq!(left_alone.iter().map(|it| &it.path).collect::<Vec<_>>(), ["a.txt", "server.pem"]);
    world.owner(world.drafted(&turn));
    assert_eq!(
        [world.in_git("HEAD", "a.txt"), world.in_git("HEAD", "new.txt")],
        [with_lines(&[(7, "fix")]), "new\n".into()]
    );
}
