mod clocks;
mod databases;
mod low_disk;

use super::*;

/// A project, the snapshot to go back to and its files. Since then it has had every kind of change.
pub fn diverged() -> (Gate, String, BTreeMap<PathBuf, Vec<u8>>) {
    let gate = Gate::with(&[("edited", "1"), ("gone/deep", "1"), ("was-file", "1"), ("was-folder/x", "1")]);
    let (at, then) = (gate.snapshot(), gate.files());
    gate.project.write("edited", "2").remove("gone").write("added/deep", "2");
    gate.project.remove("was-file").write("was-file/x", "2").remove("was-folder").write("was-folder", "2");
    (gate, at, then)
}

fn plan(gate: &Gate, at: &str, paths: &[&str]) -> Plan {
    gate.owner(PlanRestore { repo: REPO.into(), at: at.into(), paths: paths.iter().map(|it| it.to_string()).collect() })
}

#[test]
fn a_restore_brings_everything_back_and_can_be_undone() {
    let (gate, at, then) = diverged();
    let now = gate.files();
    let asked = gate.ask(&gate.talker, "restore", json!({ "at": at }));
    assert_says(&asked.answer["summary"], "Restore 7 files in api-service");
    assert_says(&asked.answer["summary"], "which deletes 3 files");
    let done = gate.redeem(&asked);
    assert_eq!((gate.files(), gate.project.exists("added")), (then, false));
    assert_says(gate.refusal("restore", json!({ "at": at })), "nothing to restore");
    gate.act("restore", json!({ "at": done["before"], "paths": ["."] }));
    assert_eq!(gate.files(), now);
}

#[cfg(unix)]
#[test]
fn links_modes_and_odd_names_come_back() {
    use std::os::unix::{ffi::OsStrExt, fs::PermissionsExt};
    let gate = Gate::with(&[("run", "1")]);
    let odd = std::ffi::OsStr::from_bytes(if cfg!(target_os = "linux") { b"caf\xe9 \\:\n" } else { b"\\:\n" });
    gate.project.chmod("run", 0o755).symlink("link", "/nowhere").write(odd, "odd");
    let at = gate.snapshot();
    gate.project.chmod("run", 0o644).remove("link").write("link", "a file").remove(odd);
    gate.act("restore", json!({ "at": at }));
    assert_eq!(gate.project.path("run").metadata().unwrap().permissions().mode() & 0o777, 0o755);
    assert_eq!(fs::read_link(gate.project.path("link")).unwrap(), PathBuf::from("/nowhere"));
    assert_eq!(gate.project.read(odd), "odd");
}

#[test]
fn a_restore_leaves_git_and_what_history_does_not_hold() {
    let gate = Gate::on(Project::with([("a", "1"), ("notes", "1")]).committed());
    let at = gate.snapshot();
    gate.project.git(&["switch", "-qc", "feature"]);
    gate.project.write("a", "staged").git(&["add", "a"]);
    gate.project.git(&["rm", "-q", "--cached", "notes"]);
    gate.project.write(".git/info/exclude", "notes\n").write("notes", "never saved").write(".env", "private");
    let mut expected = gate.files();
    let asked = gate.ask(&gate.talker, "restore", json!({ "at": at }));
    assert_says(&asked.answer["warnings"], "taken on branch main");
    assert_says(&asked.answer["left_alone"], "notes: history does not hold");
    assert!(!asked.answer.to_string().contains(".env"));
    gate.redeem(&asked);
    expected.insert(gate.project.path("a"), "1".into());
    assert!(gate.files() == expected);
}

#[test]
fn a_recorded_secret_is_restored_by_the_owner_only() {
    let gate = Gate::with(&[(".env", "1"), ("a", "1")]);
    gate.configure("[history]\ninclude = ['.env']");
    let at = gate.snapshot();
    gate.project.write(".env", "2").write("a", "2");
    assert!(!gate.act("restore", json!({ "at": at })).to_string().contains(".env"));
    assert_eq!(gate.project.read(".env"), "2");
    gate.owner(ApplyPlan { plan: plan(&gate, &at, &[".env"]).plan, leave_out: Vec::new() });
    assert_eq!(gate.project.read(".env"), "1");
}

#[test]
fn the_person_can_leave_files_out_of_an_assistants_restore() {
    let (gate, at, _) = diverged();
    let asked = gate.ask(&gate.clicker, "restore", json!({ "at": at, "paths": ["edited", "gone"] }));
    let approval = |path: &str| Approve {
        confirm_token: asked.token.clone(),
        leave_out: Some(vec![path.into()]),
        grant_minutes: None,
    };
    assert_says(gate.engine.call(Caller::Window, approval("editde")).unwrap_err(), "editde");
    gate.owner(approval("edited"));
    assert_eq!(gate.redeem(&asked)["changed_files"], json!(["gone/deep"]));
    assert_eq!(gate.project.read("edited"), "2");
}

#[test]
fn the_owner_previews_chooses_and_applies_once() {
    let (gate, at, _) = diverged();
    let [first, second] = [(); 2].map(|()| plan(&gate, &at, &["edited", "added"]));
    assert_eq!(
        first.preview.files.iter().map(|it| it.change).collect::<Vec<_>>(),
        [FileChange::Deleted, FileChange::Modified]
    );
    assert!(gate.waiting().is_empty());
    assert_says(gate.refusal("restore", json!({ "confirm_token": first.plan })), "no open request");

    let apply = |plan: &Plan| {
        gate.engine.call(Caller::Window, ApplyPlan { plan: plan.plan.clone(), leave_out: vec!["added/deep".into()] })
    };
    assert_eq!(apply(&first).unwrap().paths, ["edited"]);
    assert_eq!(["edited", "added/deep"].map(|path| gate.project.read(path)), ["1", "2"]);
    assert_says(apply(&first).unwrap_err(), "applied already");
    assert_says(apply(&plan(&gate, &at, &["added"])).unwrap_err(), "No file was left to change");
    assert_says(apply(&second).unwrap_err(), "edited changed since the preview");
}

#[test]
fn a_snapshot_can_be_written_out_although_the_folder_is_gone() {
    let (gate, at, then) = diverged();
    gate.project.rename(gate.project.root(), gate.project.beside("lost"));
    let exported = gate.owner(Export { repo: REPO.into(), at, paths: Vec::new(), to: gate.project.beside("rescued") });
    assert_eq!(exported.files, 4);
    assert!(files_under(&gate.project.beside("rescued")).into_values().eq(then.into_values()));
}

fn apply_all(gate: &Gate, plan: Plan) -> Applied {
    gate.owner(ApplyPlan { plan: plan.plan, leave_out: Vec::new() })
}

#[test]
fn a_preview_that_can_be_ticked_lists_every_file() {
    let gate = Gate::with(&[("kept", "1")]);
    let at = gate.snapshot();
    let session = gate.start("Generate");
    for number in 0..3100 {
        gate.project.write(format!("made/{}/{number}", number % 30), "same");
    }
    gate.end(&session);
    let undo = gate.owner(PlanUndo { repo: REPO.into(), session: Some(session) });
    let Plan { plan, preview } = plan(&gate, &at, &[]);
    assert_eq!((undo.preview.files.len(), preview.files.len()), (3100, 3100));
    let mut leave_out: Vec<_> = preview.files.into_iter().map(|file| file.path).collect();
    let chosen = leave_out.split_off(3099);
    assert_eq!(gate.owner(ApplyPlan { plan, leave_out }).paths, chosen);
}

#[test]
fn taking_a_restore_back_tells_of_later_work() {
    let (gate, at, _) = diverged();
    let applied = apply_all(&gate, plan(&gate, &at, &["edited", "gone", "added"]));
    let take_back = || gate.owner(PlanTakeBack { repo: REPO.into(), applied: applied.clone() });
    gate.project.write("elsewhere", "mine");
    assert_eq!((take_back().preview.files.len(), take_back().preview.uncertain.len()), (3, 0));
    gate.project.write("edited", "an hour's work").remove("gone");
    let preview = take_back().preview;
    assert_eq!((preview.files.len(), preview.uncertain), (2, vec!["edited".to_owned()]));
    assert_says(&preview.warnings[0], "later work in edited");
}

#[test]
fn a_deleted_project_is_restored_in_place() {
    let (gate, at, then) = diverged();
    gate.snapshot();
    fs::remove_dir_all(gate.project.root()).unwrap();
    let plan = plan(&gate, &at, &[]);
    assert_says(&plan.preview.warnings[0], "is gone");
    assert!(!gate.project.root().exists());
    apply_all(&gate, plan);
    assert_eq!(gate.files(), then);
    let saved = gate.save("edited", "recorded again");
    assert_eq!(gate.history(&["show", &format!("{saved}:edited")]).trim(), "recorded again");
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_taken_as_it_is_shown() {
    use std::os::unix::ffi::OsStrExt;
    let (odd, shown) = (std::ffi::OsStr::from_bytes(b"d\xe9j\xe0/caf\xe9.txt"), "d\u{fffd}j\u{fffd}/caf\u{fffd}.txt");
    let gate = Gate::with(&[("other", "1")]);
    gate.project.write(odd, "first");
    let at = gate.snapshot();
    gate.project.write(odd, "second").write("other", "2");
    let applied = apply_all(&gate, plan(&gate, &at, &[shown]));
    assert_eq!([gate.project.read(odd), gate.project.read("other")], ["first", "2"]);
    apply_all(&gate, gate.owner(PlanTakeBack { repo: REPO.into(), applied }));
    assert_eq!(gate.project.read(odd), "second");

    let (repo, path) = (REPO.to_owned(), Some(shown.to_owned()));
    let entries = gate.owner(GetTimeline { repo: repo.clone(), path: path.clone(), ..GetTimeline::default() }).entries;
    assert_eq!(entries.len(), 4);
    let to = Some(entries[0].id.clone());
    assert_eq!(gate.owner(GetDiff { repo: repo.clone(), from: None, to, path }).files.len(), 1);
    assert_eq!(gate.owner(Export { repo, at, paths: vec![shown.into()], to: gate.project.beside("copy") }).files, 1);
}
