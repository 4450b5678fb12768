use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

use super::{restores::diverged, *};

/// The project and the tokens' state on the disk at one instant: what a kill would leave.
struct Image(BTreeMap<PathBuf, Vec<u8>>);

impl Image {
    fn take(folders: &[PathBuf]) -> Self {
        Self(folders.iter().flat_map(|folder| files_under(folder)).collect())
    }

    fn boot(&self, gate: &mut Gate) {
        gate.restart(|gate| {
            for folder in folders(gate) {
                fs::remove_dir_all(&folder).unwrap();
                fs::create_dir(&folder).unwrap();
            }
            for (path, bytes) in &self.0 {
                gate.project.write(path, bytes);
            }
        });
    }
}

fn folders(gate: &World) -> [PathBuf; 2] {
    [gate.project.root().into(), gate.engine.home().data_dir().into()]
}

#[test]
fn a_restart_expires_unused_tokens_and_keeps_results_for_a_day() {
    for is_killed in [false, true] {
        let mut gate = Gate::with(&[]);
        let [waiting, approved, spent] =
            ["a", "b", "c"].map(|path| gate.ask(&gate.clicker, "write_file", write(path, "")));
        gate.approve(&approved);
        gate.approve(&spent);
        let done = gate.redeem(&spent);
        if is_killed {
            Image::take(&folders(&gate)).boot(&mut gate);
        } else {
            gate.restart(|_| ());
        }
        let statuses = [&waiting, &approved, &spent].map(|asked| gate.redeem(asked)["status"].clone());
        assert_eq!(statuses, ["expired", "expired", "already_done"]);
        assert_eq!((&gate.redeem(&spent)["summary"], gate.files().len()), (&done["summary"], 1));
        gate.advance(24 * 60 * 60);
        assert_eq!(gate.redeem(&spent)["status"], "refused");
    }
}

#[test]
fn a_kill_at_any_step_of_a_restore_leaves_all_or_nothing_and_says_which() {
    let (mut gate, at, then) = diverged();
    let (now, images) = (gate.files(), Arc::new(Mutex::new(Vec::new())));
    let (taken, of) = (images.clone(), folders(&gate));
    gate.engine.on_write_step(move || {
        taken.lock().unwrap().push(Image::take(&of));
        Ok(())
    });
    let asked = gate.ask(&gate.talker, "restore", json!({ "at": at }));
    assert_eq!(gate.redeem(&asked)["status"], "done");

    let mut endings = Vec::new();
    for (step, image) in images.lock().unwrap().iter().enumerate() {
        image.boot(&mut gate);
        let answer = gate.redeem(&asked);
        let rolled_back = answer["summary"].as_str().unwrap().contains("rolled back");
        let status = if rolled_back { "interrupted" } else { "done" };
        assert_eq!((&answer["status"], gate.audit().pop().unwrap()), (&json!(status), status.into()));
        assert_eq!(&gate.files(), if rolled_back { &now } else { &then }, "step {step}");
        endings.push(rolled_back);
    }
    assert!(endings.len() > 14 && endings.is_sorted_by(|a, b| a >= b) && endings.contains(&false), "{endings:?}");
}

#[test]
fn a_finished_write_is_never_called_interrupted_however_often_its_result_fails_to_be_stored() {
    let mut gate = Gate::with(&[]);
    let database = gate.engine.home().database();
    let sql = |sql| rusqlite::Connection::open(&database).unwrap().execute_batch(sql).unwrap();
    // This leaves on the disk what a kill leaves when it comes just before a result is stored.
    sql("CREATE TRIGGER full BEFORE INSERT ON requests WHEN NOT new.open BEGIN SELECT RAISE(FAIL, 'full'); END;
         CREATE TRIGGER still_full BEFORE UPDATE ON requests BEGIN SELECT RAISE(FAIL, 'full'); END;");
    let asked = gate.ask(&gate.talker, "write_file", write("a", "new"));
    assert_eq!(gate.redeem(&asked)["status"], "done");
    gate.restart(|_| ());
    assert_eq!(gate.redeem(&asked)["status"], "done");
    gate.restart(|_| sql("DROP TRIGGER full; DROP TRIGGER still_full;"));
    assert_eq!((&gate.redeem(&asked)["status"], gate.project.read("a")), (&json!("done"), "new".into()));
    assert_eq!(fs::read_dir(gate.engine.home().data_dir().join("journal")).unwrap().count(), 0);
}

#[test]
fn a_bug_in_the_middle_of_a_write_is_rolled_back_and_reported() {
    let (gate, at, _) = diverged();
    let (now, steps) = (gate.files(), AtomicUsize::new(0));
    gate.engine.on_write_step(move || {
        if steps.fetch_add(1, Ordering::SeqCst) == 9 { std::panic::resume_unwind(Box::new(())) } else { Ok(()) }
    });
    let answer = gate.redeem(&gate.ask(&gate.talker, "restore", json!({ "at": at })));
    assert_eq!((&answer["status"], gate.files()), (&json!("failed"), now));
}

#[cfg(unix)]
#[test]
fn a_command_that_was_running_at_a_kill_is_not_run_again() {
    let mut gate = super::commands::with_shell(&[]);
    let (asked, _) = super::commands::start_endless(&gate);
    Image::take(&folders(&gate)).boot(&mut gate);
    let answer = gate.redeem(&asked);
    assert_eq!((&answer["status"], gate.project.read("runs")), (&json!("interrupted"), "run\n".into()));
    assert_says(&answer["summary"], "may have run in part");
}
