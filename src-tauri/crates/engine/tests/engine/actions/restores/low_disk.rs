//! Getting work back while there is too little disk to record.

use belay_history::Store;

use super::*;

const LOW: &str = "[history]\nmin_free_mb = 100000000";

#[test]
fn the_owner_restores_and_takes_that_back_though_an_assistant_may_not() {
    let gate = Gate::with(&[("truncated", "a day's work"), ("edited", "1"), ("deleted", "1"), ("other", "1")]);
    let at = gate.snapshot();
    gate.configure(LOW);
    gate.project.write("truncated", "").write("edited", "never saved").remove("deleted");
    gate.project.write("other", "2").write("new", "2");
    assert_says(gate.refusal("restore", json!({ "at": at })), "min_free_mb");

    let restore = plan(&gate, &at, &["truncated", "edited", "deleted"]);
    assert_says(&restore.preview.warnings[0], "min_free_mb");
    assert!(!restore.preview.summary.contains("cannot be undone"));
    let applied = apply_all(&gate, restore);
    let contents = || ["truncated", "edited", "other", "new"].map(|path| gate.project.read(path));
    assert_eq!((contents(), gate.project.exists("deleted")), (["a day's work", "1", "2", "2"].map(String::from), true));
    assert_eq!(gate.history(&["show", "now:other"]), "1", "nothing else is stored");

    apply_all(&gate, gate.owner(PlanTakeBack { repo: REPO.into(), applied }));
    assert_eq!((contents(), gate.project.exists("deleted")), (["", "never saved", "2", "2"].map(String::from), false));
    gate.configure("");
    assert_eq!(gate.history(&["show", &format!("{}:new", gate.snapshot())]), "2");
    gate.history(&["fsck"]);
}

#[test]
fn what_cannot_be_stored_first_is_named_in_the_preview() {
    let gate = Gate::with(&[("truncated", "a day's work"), ("edited", "1")]);
    let (at, store) = (gate.snapshot(), Store::open(gate.status().git_dir).unwrap());
    gate.configure(LOW);
    // No object can be written for this content, since a file has its folder's name.
    let folder_of = |text: &String| belay_history::BlobId::of(text.as_bytes()).to_string()[..2].to_owned();
    let objects = store.git_dir().join("objects");
    let text = (0..).map(|n| format!("never saved {n}")).find(|it| !objects.join(folder_of(it)).exists()).unwrap();
    fs::write(objects.join(folder_of(&text)), "").unwrap();
    gate.project.write("truncated", "").write("edited", &text);

    let restore = plan(&gate, &at, &[]);
    assert_says(&restore.preview.summary, "cannot be undone");
    assert_says(restore.preview.warnings.last().unwrap(), "History does not hold edited:");
    assert_says(restore.preview.files[0].hunks[0].lines.concat(), &text);
    gate.project.write("edited", "typed since the preview");
    assert_says(gate.refused(ApplyPlan { plan: restore.plan, leave_out: Vec::new() }), "changed since the preview");
    gate.project.write("edited", &text);
    apply_all(&gate, plan(&gate, &at, &[]));
    assert_eq!(["truncated", "edited"].map(|path| gate.project.read(path)), ["a day's work", "1"]);
}

#[test]
fn the_owner_undoes_and_rescues() {
    let gate = Gate::with(&[("a", "1"), (".env", "KEY=1")]);
    let session = gate.start("Change it");
    gate.act("write_file", write("a", "2"));
    gate.end(&session);
    gate.owner(GetLosses::default());
    gate.configure(LOW);
    gate.project.remove(".env");
    apply_all(&gate, gate.owner(PlanRescue { repo: REPO.into(), ids: Vec::new() }));
    apply_all(&gate, gate.owner(PlanUndo { repo: REPO.into(), session: Some(session) }));
    assert_eq!(
        (gate.status().state, ["a", ".env"].map(|path| gate.project.read(path))),
        (RepoState::Failing, ["1", "KEY=1"].map(String::from))
    );
}
