//! Restoring by time, after the computer's clock was wrong.

use super::*;

const DAY: i64 = 24 * 3600;

/// Saves, and gives a time at which the file was like that. Ten minutes pass.
fn save_and_work_on(gate: &Gate, content: &str) -> String {
    gate.save("a", content);
    gate.advance(300);
    let time = gate.now().to_string();
    gate.advance(300);
    time
}

fn save_with_clock_off_by(gate: &Gate, seconds: i64) -> String {
    gate.advance(seconds);
    let id = gate.save("a", "under the wrong clock");
    gate.advance(600 - seconds);
    id
}

fn content_at(gate: &Gate, at: &str) -> String {
    let id = gate.owner(GetEntry { repo: REPO.into(), at: at.into() }).id;
    gate.history(&["show", &format!("{id}:a")])
}

#[test]
fn one_save_under_a_clock_that_was_ahead_misdates_no_other() {
    let gate = Gate::with(&[("a", "first")]);
    let before = save_and_work_on(&gate, "before");
    let ahead = save_with_clock_off_by(&gate, DAY);
    let [wanted, last] = ["wanted", "last"].map(|content| save_and_work_on(&gate, content));

    let newest = gate.owner(GetTimeline { repo: REPO.into(), ..GetTimeline::default() }).entries.remove(0);
    assert!(newest.time < gate.now().into() && gate.status().last_snapshot < Some(gate.now().into()));
    assert_eq!(gate.history(&["log", "-1", "--format=%H", &format!("--before={last}"), "now"]), newest.id);
    assert_says(gate.text("what_changed", json!({ "since": ahead })), "+last");
    assert_eq!([&before, &wanted, &last].map(|at| content_at(&gate, at)), ["before", "wanted", "last"]);
    assert_says(&plan(&gate, &before, &[]).preview.warnings[0], "clock was wrong");
    let export = Export { repo: REPO.into(), at: before.clone(), paths: Vec::new(), to: gate.project.beside("copy") };
    assert_says(gate.owner(export).note.unwrap(), "clock was wrong");
    assert_eq!(plan(&gate, &wanted, &[]).preview.warnings, [""; 0]);

    gate.advance(3 * DAY);
    apply_all(&gate, plan(&gate, &wanted, &[]));
    assert_eq!(gate.project.read("a"), "wanted");
}

#[test]
fn one_save_under_a_clock_that_was_behind_hides_no_earlier_one() {
    let gate = Gate::with(&[("a", "first")]);
    let [early, _] = ["early", "later"].map(|content| save_and_work_on(&gate, content));
    save_with_clock_off_by(&gate, -4000 * DAY);
    assert_eq!(content_at(&gate, &early), "early");
    let last = save_and_work_on(&gate, "last");
    assert_eq!([&early, &last].map(|at| content_at(&gate, at)), ["early", "last"]);
}
