//! The second copy: making it, keeping it true, and taking it in again.

use std::{
    fs,
    path::{Path, PathBuf},
};

use belay_engine::api::{HookMoment::*, *};
use belay_testkit::{Project, files_holding, files_under, noise, wait_for};
use serde_json::json;

use crate::{
    moves::copy_folder,
    world::{REPO, World, assert_has},
};

const HOUR: i64 = 3600;

impl World {
    fn disk(&self) -> PathBuf {
        self.project.beside("disk")
    }

    fn back_up(&self) -> BackedUp {
        self.owner(Backup { folder: self.disk() })
    }

    fn back_up_hourly(&self) {
        self.configure(&format!("[history]\npoll_seconds = 1\nbackup_to = '{}'", self.disk().display()));
    }

    fn backup_status(&self) -> BackupStatus {
        self.owner(GetStatus {}).backup.unwrap()
    }

    /// The copy of its one history.
    fn copied_history(&self) -> PathBuf {
        let copy = fs::read_dir(self.disk()).unwrap().next().unwrap().unwrap().path();
        copy.join("history").join(Path::new(&self.status().git_dir).file_name().unwrap())
    }

    fn in_copy(&self, args: &[&str]) -> String {
        self.project.git_in(&self.copied_history(), args)
    }

    /// Every object in the copy, whether or not a ref leads to it.
    fn copied_objects(&self) -> String {
        self.in_copy(&["fsck", "--strict"]);
        self.in_copy(&["cat-file", "--batch-all-objects", "--batch"])
    }

    fn import_from(&self, folder: &Path) -> Vec<ImportedEntry> {
        let entries = self.owner(ImportBackup { folder: folder.into() }).entries;
        assert!(entries.iter().all(|entry| entry.result != ImportResult::Failed), "{entries:#?}");
        entries
    }

    /// One turn that edits `a.txt` and sees a test fail. Gives its session.
    fn works(&self, prompt: &str, content: &str) -> String {
        let send = |moment| {
            let (conversation, folders) = (content.into(), vec![self.project.root().into()]);
            self.owner(HookEvent { assistant: "claude-code".into(), conversation, folders, moment });
        };
        send(Prompt { prompt: prompt.into() });
        send(BeforeEdit { paths: vec![self.project.path("a.txt")] });
        self.project.write("a.txt", content);
        send(AfterEdit { paths: vec![self.project.path("a.txt")] });
        send(BeforeCommand { command: "pytest".into() });
        let output = "FAILED test_a.py::test_a - KeyError: 'a'\n1 failed in 0.1s".into();
        send(AfterCommand { command: "pytest".into(), exit_code: Some(1), failed: true, output });
        send(End);
        self.sessions().remove(0).id
    }
}

fn packs_in(history: &Path) -> Vec<PathBuf> {
    files_under(history).into_keys().filter(|file| file.extension().is_some_and(|it| it == "pack")).collect()
}

fn new_machine() -> World {
    World::unwatched(Project::empty(), Front::Headless)
}

#[test]
fn a_backup_adds_only_what_is_new_is_read_by_stock_git_and_holds_no_spare() {
    let project = Project::with([("a.txt", b"first".to_vec()), ("big.bin", noise(1, 500_000))]);
    project.write(".env", "KEY=sk_live\n");
    let world = World::on(project);
    assert!(!files_holding(&world.engine.home().spares(), "sk_live").is_empty());
    world.back_up();
    let first = packs_in(&world.copied_history());

    // Packing the original must not make the copy start over, and a save that is still pending is included.
    world.save("a.txt", "second");
    world.owner(Compact { repo: None });
    world.project.write("a.txt", "third");
    assert_eq!((world.back_up().updated, world.back_up().updated), (1, 0));
    let (old, new): (Vec<_>, Vec<_>) = packs_in(&world.copied_history()).into_iter().partition(|it| first.contains(it));
    assert_eq!((old, new.len()), (first, 1));
    assert!(new[0].metadata().unwrap().len() < 5000);
    assert_eq!(world.in_copy(&["show", "now:a.txt"]), "third");
    assert!(!world.copied_objects().contains("sk_live"));
    assert!(["sk_live", ".env"].iter().all(|text| files_holding(&world.disk(), text).is_empty()));
}

#[test]
fn many_backups_leave_few_packs() {
    let world = World::on(Project::with([("big.bin", noise(1, 500_000))]));
    world.back_up();
    let [first] = packs_in(&world.copied_history()).try_into().unwrap();
    for number in 0..25 {
        world.save("a.txt", &format!("version {number}"));
        world.back_up();
    }
    let packs = packs_in(&world.copied_history());
    assert!(packs.len() == 3 && packs.contains(&first), "{packs:?}");
    assert_has(&world.copied_objects(), &["version 0", "version 24"]);
}

#[test]
fn what_was_purged_forgotten_or_deleted_while_the_disk_was_away_leaves_the_copy_when_it_is_back() {
    let (mut world, other) = (World::with(&[("a.txt", "a"), ("leak.txt", "hunter2")]), Project::with([("b.txt", "b")]));
    world.owner(WaitUntilRead { repo: world.owner(AddRepo { path: other.root().into(), name: None }).name });
    let session = world.works("Use the password swordfish", "b");
    assert_eq!(world.back_up().histories, 2);
    world.back_up_hourly();
    assert!(world.copied_objects().contains("hunter2") && !files_holding(&world.disk(), "swordfish").is_empty());

    fs::rename(world.disk(), world.project.beside("away")).unwrap();
    let notes = world.owner(Purge { repo: REPO.into(), path: "leak.txt".into() }).notes;
    assert_has(&notes.concat(), &["The second copy in", "until the next backup"]);
    world.owner(ForgetSession { session });
    world.owner(RemoveRepo { repo: "project".into(), delete_history: true });
    world.restart(|_| {});
    assert_has(&world.backup_status().notes.concat(), &["still holds what was purged"]);
    fs::rename(world.project.beside("away"), world.disk()).unwrap();
    wait_for("the copy to catch up", || world.backup_status().notes.is_empty());
    assert!(!world.copied_objects().contains("hunter2") && files_holding(&world.disk(), "swordfish").is_empty());
    assert_eq!(fs::read_dir(world.copied_history().parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn what_a_backup_that_was_cut_short_left_behind_is_purged_too() {
    let mut world = World::with(&[("a.txt", "a")]);
    world.back_up();
    let refs = world.copied_history().join("packed-refs");
    let before = fs::read(&refs).unwrap();
    world.save("leak.txt", "hunter2");
    let staged = Path::new(&world.back_up().copy).join(".belay-cut.tmp");
    // Its pack is there, and its refs have not moved.
    fs::write(&refs, before).unwrap();
    let at_home = world.engine.home().run_dir().join("backup-cut");
    world.restart(|_| [&staged, &at_home].iter().for_each(|file| fs::write(file, "half a database").unwrap()));
    world.owner(Purge { repo: REPO.into(), path: "leak.txt".into() });
    world.back_up();
    assert!(!world.copied_objects().contains("hunter2") && !staged.exists() && !at_home.exists());
}

#[test]
fn a_damaged_copy_is_written_anew() {
    let world = World::with(&[("a.txt", "first")]);
    let harms: [fn(&Path); 2] = [|_| {}, |pack| fs::write(pack, noise(1, 300)).unwrap()];
    for (number, harm) in harms.into_iter().enumerate() {
        world.back_up();
        let [oldest] = packs_in(&world.copied_history()).try_into().unwrap();
        world.save("a.txt", &format!("version {number}"));
        world.back_up();
        fs::remove_file(&oldest).unwrap();
        harm(&oldest);
        assert_eq!(world.back_up().updated, 1);
        assert_has(&world.copied_objects(), &["first", &format!("version {number}")]);
    }
}

#[test]
fn a_history_that_was_lost_does_not_take_its_copy_along_and_comes_back_from_it() {
    let mut world = World::with(&[("a.txt", "first\n")]);
    let session = world.works("Fix the paging", "second\n");
    world.back_up();
    let git_dir = world.status().git_dir;
    world.restart(|_| fs::remove_dir_all(git_dir).unwrap());
    world.owner(WaitUntilRead { repo: REPO.into() });
    assert_has(&world.back_up().notes[0], &["has lost snapshots", "set-aside"]);

    world.import_from(&world.disk());
    world.owner(WaitUntilRead { repo: REPO.into() });
    let plan = world.owner(PlanUndo { repo: REPO.into(), session: Some(session) }).plan;
    world.owner(ApplyPlan { plan, leave_out: Vec::new() });
    assert_eq!(world.project.read("a.txt"), "first\n");
}

#[test]
fn a_new_machine_gets_histories_and_memory_beside_its_own_and_leaves_the_copy_alone() {
    let old = World::with(&[("a.txt", "first\n"), ("leak.txt", "hunter2"), ("private/plan.md", "plan")]);
    let before_purge = old.save("a.txt", "brieflyLived\n");
    old.configure("[history]\nexclude = ['private']");
    let session = old.works("Fix the paging", "paged\n");
    old.owner(Purge { repo: REPO.into(), path: "leak.txt".into() });
    let copy = PathBuf::from(old.back_up().copy);
    old.engine.stop();
    let written = files_under(&copy);

    // It has a repository of that name already, with rows of the same numbers, and backs up to the same disk first.
    let world = World::with(&[("a.txt", "its own\n")]);
    let own = world.works("Tune the cache", "tuned\n");
    world.owner(Backup { folder: old.disk() });
    world.import_from(&old.disk());
    let repo = world.owner(WaitUntilRead { repo: "api-service-2".into() });
    assert_eq!((Path::new(&repo.path), repo.state), (old.project.root(), RepoState::Watching));
    let ask = |tool, mut arguments: serde_json::Value| {
        arguments["repo"] = json!(repo.name);
        world.text(tool, arguments)
    };
    assert_has(&ask("read_file", json!({ "path": "a.txt", "at": before_purge })), &["brieflyLived"]);
    assert_has(&ask("recall", json!({ "query": "paging" })), &[&session, "`pytest` failed"]);
    assert_has(&ask("why", json!({ "path": "a.txt", "line": 1 })), &["Fix the paging"]);
    assert_eq!(world.project.git_in(repo.git_dir.as_ref(), &["ls-tree", "-r", "--name-only", "now"]), "a.txt");
    assert_eq!(world.sessions().into_iter().map(|it| it.id).collect::<Vec<_>>(), [own]);

    assert!(world.import_from(&old.disk()).iter().all(|entry| entry.result == ImportResult::Unchanged));
    assert_eq!(world.owner(GetStatus {}).repos.len(), 2);
    assert!(files_under(&copy) == written);
    let checks = world.owner(Doctor::default()).checks;
    assert!(checks.iter().all(|check| check.health == Health::Sound), "{checks:#?}");
}

#[test]
fn the_copy_takes_over_a_folder_that_was_added_again_before_the_import() {
    let old = World::with(&[("a.txt", "first\n")]);
    let session = old.works("Fix the paging", "paged\n");
    old.back_up();
    old.engine.stop();
    let world = new_machine();
    world.owner(AddRepo { path: old.project.root().into(), name: Some(REPO.into()) });
    world.owner(WaitUntilRead { repo: REPO.into() });
    world.import_from(&old.disk());
    let [repo] = world.owner(GetStatus {}).repos.try_into().unwrap();
    assert_eq!((repo.name.as_str(), Path::new(&repo.path)), (REPO, old.project.root()));
    assert_eq!(world.sessions()[0].id, session);
}

#[test]
fn a_lost_database_gets_its_memory_back_and_newer_snapshots_stay() {
    let mut world = World::with(&[("a.txt", "first\n")]);
    let session = world.works("Fix the paging", "paged\n");
    world.back_up();
    let newer = world.save("a.txt", "newer\n");
    world.restart(|world| {
        let files = fs::read_dir(world.engine.home().data_dir()).unwrap().map(|file| file.unwrap().path());
        files.filter(|file| file.is_file()).for_each(|file| fs::remove_file(file).unwrap());
    });
    world.import_from(&world.disk());
    assert_eq!((world.snapshot(), world.sessions().remove(0).id), (newer, session));
}

#[test]
fn the_hourly_copy_waits_for_its_disk_and_says_when_it_is_overdue() {
    let world = World::with(&[("a.txt", "first")]);
    let problems = || world.owner(GetStatus {}).problems.concat();
    world.back_up_hourly();
    wait_for("the warning", || problems().contains("has not been made: the folder is not there"));
    fs::create_dir(world.disk()).unwrap();
    wait_for("the first copy", || world.backup_status().last.is_some() && problems().is_empty());

    let first = world.backup_status().last;
    world.save("a.txt", "second");
    world.advance(HOUR);
    wait_for("the next copy", || world.backup_status().last > first);
    assert_eq!(world.in_copy(&["show", "now:a.txt"]), "second");

    // The disk is unplugged, and leaves its mount point behind.
    fs::rename(world.disk(), world.project.beside("away")).unwrap();
    fs::create_dir(world.disk()).unwrap();
    world.advance(2 * HOUR);
    wait_for("the reason", || world.backup_status().problem.is_some());
    assert_eq!((world.backup_status().is_overdue, problems()), (false, String::new()));
    world.advance(48 * HOUR);
    assert_has(&problems(), &["is overdue, and 2 days old", "seems to be away"]);
    assert!(world.backup_status().is_overdue && files_under(&world.disk()).is_empty());
}

#[test]
fn a_new_place_for_the_copy_waits_for_a_click() {
    let world = World::unwatched(Project::empty(), Front::Desktop);
    world.back_up_hourly();
    let [request] = world.owner(GetPending {}).pending.try_into().unwrap();
    assert_has(&request.summary, &["copy all history and prompts to"]);
    assert_eq!(world.engine.config().history.backup_to, "");
    world.owner(Approve { confirm_token: request.confirm_token, leave_out: None, grant_minutes: None });
    world.configure("");
    assert_has(&world.owner(GetSettings {}).waiting[0], &["stop keeping a second copy"]);
    assert_eq!(Path::new(&world.engine.config().history.backup_to), world.disk());
}

#[cfg(unix)]
#[test]
fn a_disk_that_hangs_holds_up_nothing_else() {
    let world = World::with(&[("a.txt", "a"), ("leak.txt", "hunter2")]);
    world.back_up();
    let pipe = world.copied_history().join("belay/pins");
    world.project.pipe(&pipe);
    std::thread::scope(|scope| {
        let backup = scope.spawn(|| world.engine.call(Caller::Window, Backup { folder: world.disk() }));
        // This returns once the backup has opened the pipe, from which it then waits to read.
        let writer = fs::File::options().write(true).open(&pipe).unwrap();
        let session = world.works("Use the password swordfish", "b");
        world.text("checkpoint", json!({ "title": "Meanwhile" }));
        world.owner(Purge { repo: REPO.into(), path: "leak.txt".into() });
        world.owner(ForgetSession { session });
        assert!(!backup.is_finished());
        fs::remove_file(&pipe).unwrap();
        drop(writer);
    });
    assert_has(&world.backup_status().notes.concat(), &["still holds what was purged"]);
    assert_eq!(world.back_up().notes, [""; 0]);
    assert!(!world.copied_objects().contains("hunter2"));
}

#[test]
fn a_wrong_folder_or_a_broken_copy_is_refused_with_the_cause() {
    let world = World::with(&[("a.txt", "a")]);
    for (folder, cause) in [
        (world.project.path("copy"), "inside the repository api-service"),
        (world.engine.home().logs(), "inside Belay's own home"),
        (world.project.beside("unplugged/belay"), "there is no folder"),
        (world.project.home().join(".gitconfig"), "is not a folder"),
        ("relative".into(), "not a full path"),
    ] {
        assert_has(&world.refused(Backup { folder }).message, &[cause]);
    }
    assert!(!world.project.exists("copy") && world.owner(GetStatus {}).backup.is_none());

    let (copy, fresh) = (PathBuf::from(world.back_up().copy), new_machine());
    let pack = packs_in(&copy).remove(0).strip_prefix(&copy).unwrap().to_owned();
    for (file, content, cause) in [
        (Path::new("belay.db"), "not a database, but long enough to be taken for one", "belay.db is damaged"),
        (Path::new("backup.json"), r#"{"format": 99}"#, "newer Belay"),
        (&pack, "PACK", "pack-objects"),
    ] {
        let broken = tempfile::tempdir().unwrap();
        copy_folder(&copy, broken.path());
        fs::write(broken.path().join(file), content).unwrap();
        let failed = fresh.owner(ImportBackup { folder: broken.path().into() }).entries.remove(0);
        assert_eq!(failed.result, ImportResult::Failed);
        assert_has(&failed.detail, &[cause]);
    }
    assert!(fresh.owner(GetStatus {}).repos.is_empty() && files_under(&fresh.engine.home().histories()).is_empty());
}
