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
