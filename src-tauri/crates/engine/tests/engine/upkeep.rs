//! Discovery, worktrees, size limits, purging and the doctor.

mod growth;

use std::{
    fs,
    path::{Path, PathBuf},
};

use belay_engine::api::*;
use belay_history::Store;
use belay_testkit::{Project, files_holding, noise, wait_for, wait_for_some};
use serde_json::json;

use crate::world::{REPO, World, assert_has};

const QUICK: &str = "[history]\npoll_seconds = 1\n";

impl World {
    fn repo_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.owner(GetStatus {}).repos.into_iter().map(|repo| repo.name).collect();
        names.sort();
        names
    }

    fn wait_for_repo(&self, name: &str) -> RepoStatus {
        wait_for(name, || self.repo_names().contains(&name.to_owned()));
        self.owner(WaitUntilRead { repo: name.into() })
    }

    fn add_worktree(&self, name: &str) -> PathBuf {
        let root = self.project.beside(name);
        self.project.git(&["worktree", "add", "-q", "-b", name, root.to_str().unwrap()]);
        root
    }

    fn save_noise(&self, seed: u64) -> String {
        self.project.write("data.bin", noise(seed, 300_000));
        self.snapshot()
    }

    fn checked(&self, subject: &str) -> (Health, String) {
        let check =
            self.owner(Doctor::default()).checks.into_iter().find(|it| it.subject.starts_with(subject)).unwrap();
        (check.health, check.detail)
    }
}

#[test]
fn project_roots_finds_repositories_and_a_removed_one_stays_removed() {
    let mut world = World::unwatched(Project::with([("plain/a", "1")]), Front::Headless);
    for folder in ["one", "group/two", "one/nested", "node_modules/package", ".cache/three"] {
        world.project.git(&["init", "-q", folder]);
    }
    world.configure(&format!(
        "{QUICK}[projects]\nproject_roots = ['{}', '/no/such/root']",
        world.project.root().display()
    ));
    world.wait_for_repo("one");
    world.wait_for_repo("two");
    wait_for("the bad root to show", || world.owner(GetStatus {}).problems.concat().contains("/no/such/root"));
    world.owner(RemoveRepo { repo: "one".into(), delete_history: false });
    world.restart(|_| {});
    world.project.git(&["init", "-q", "written-later"]);
    world.wait_for_repo("written-later");
    assert_eq!(world.repo_names(), ["two", "written-later"]);
}

#[test]
fn a_worktree_gets_its_own_timeline_and_is_archived_when_removed() {
    let mut world = World::on(Project::with([("a.txt", "main\n")]).committed());
    world.configure(QUICK);
    let root = world.add_worktree("side");
    let side = world.wait_for_repo("side");
    assert_eq!((side.worktree_of.as_deref(), side.branch.as_deref()), (Some(REPO), Some("side")));
    fs::write(root.join("a.txt"), "only in the worktree\n").unwrap();
    let read =
        |world: &World, repo: &str, at: &str| world.text("read_file", json!({"repo": repo, "path": "a.txt", "at": at}));
    let saved = world.owner(GetEntry { repo: "side".into(), at: "now".into() }).id;
    assert_has(&read(&world, REPO, "now"), &["main"]);
    world.project.git(&["worktree", "remove", "--force", root.to_str().unwrap()]);
    wait_for("the archiving", || world.owner(GetRepo { repo: "side".into() }).archived);
    world.restart(|_| {});
    assert_has(&read(&world, "side", &saved), &["only in the worktree"]);
    assert_eq!(world.checked("Recording of side").0, Health::Sound);
}

#[test]
fn worktrees_come_back_with_their_repository_unless_removed_themselves() {
    let world = World::on(Project::with([("a", "1")]).committed());
    world.configure(QUICK);
    for name in ["unwanted", "wanted"] {
        world.add_worktree(name);
        world.wait_for_repo(name);
    }
    for repo in ["unwanted", REPO] {
        world.owner(RemoveRepo { repo: repo.into(), delete_history: false });
    }
    let world = world.watching();
    world.wait_for_repo("wanted");
    world.add_worktree("last");
    world.wait_for_repo("last");
    assert_eq!(world.repo_names(), [REPO, "last", "wanted"]);
}

#[test]
fn history_is_packed_by_itself_when_idle() {
    let world = World::with(&[("a", "0")]);
    world.configure(QUICK);
    for round in 0..20 {
        world.save("a1/b/c/d/e/f/g/h/i/j/k/l/file", &round.to_string());
    }
    let loose = || world.history(&["count-objects"]).split(' ').next().unwrap().parse::<u32>().unwrap();
    wait_for("packing", || loose() < 100);
    // `fsck` takes a loose object that packing deletes under its eyes for a damaged one.
    let git_dir = world.status().git_dir;
    world.engine.stop();
    world.project.git_in(git_dir.as_ref(), &["fsck"]);
}

#[test]
fn past_its_limit_history_is_thinned_and_old_ids_still_answer() {
    let world = World::with(&[("a.txt", "text\n")]);
    let first = world.save_noise(0);
    let text = world.save("a.txt", "kept\n");
    (1..8).for_each(|seed| drop(world.save_noise(seed)));
    world.configure(&format!("{QUICK}max_history_mb = 1"));
    let git_dir = PathBuf::from(world.status().git_dir);
    let is_thinned = || world.call_as(&world.client, "read_file", json!({"path": "a.txt", "at": first})).is_error;
    wait_for("thinning", || is_thinned() && Store::open(&git_dir).unwrap().disk_bytes() < 1 << 20);
    assert_has(&world.text("read_file", json!({"path": "a.txt", "at": &text[..10]})), &["kept"]);
    assert_has(&world.failure("read_file", json!({"path": "a.txt", "at": first})), &["nearest"]);
    assert_has(&world.text("search_history", json!({"text": "kept"})), &["a.txt"]);
}

#[test]
fn a_limit_that_cannot_be_met_is_reported_with_the_largest_paths() {
    let world = World::with(&[("a.txt", "text\n")]);
    for seed in 0..5 {
        world.save_noise(seed);
        world.text("checkpoint", json!({"title": "Keep"}));
    }
    world.configure("[history]\nmax_history_mb = 1");
    assert_has(&world.owner(Compact::default()).repos[0].notes.concat(), &["max_history_mb", "data.bin"]);
    assert_has(&world.status().warnings.concat(), &["data.bin"]);
    world.configure("[history]\nmax_total_mb = 1");
    world.owner(Compact::default());
    let problem = wait_for_some("the total to be reported", || world.owner(GetStatus {}).problems.pop());
    assert_has(&problem, &["max_total_mb", "data.bin"]);
}

#[test]
fn the_total_limit_thins_too() {
    let world = World::with(&[("a.txt", "text\n")]);
    (0..8).for_each(|seed| drop(world.save_noise(seed)));
    world.configure("[history]\nmax_total_mb = 1");
    assert!(world.owner(Compact::default()).repos[0].bytes_after < 1_200_000);
    assert_eq!(world.owner(GetStatus {}).problems, [""; 0]);
}

#[test]
fn purge_leaves_no_trace_in_the_home_or_in_a_worktree() {
    let world = World::on(Project::with([("a.txt", "1\n"), ("keys.txt", "hunter2-first\n")]).committed());
    world.configure(QUICK);
    world.add_worktree("side");
    let side = world.wait_for_repo("side");
    world.start("Rotate");
    let edit = json!({"edits": [{"path": "keys.txt", "old_text": "hunter2-first", "new_text": "hunter2-second"}]});
    world.text("edit_files", json!({"confirm_token": world.fact("edit_files", edit, "confirm_token")}));
    let id = world.save("a.txt", "2\n");
    assert_has(&world.text("search_history", json!({"text": "hunter2"})), &["keys.txt"]);
    let path = world.project.path("keys.txt").display().to_string();
    assert!(world.owner(Purge { repo: REPO.into(), path }).snapshots_rewritten >= 4);
    assert!(!world.text("search_history", json!({"text": "hunter2"})).contains("keys.txt"));
    assert_has(&world.text("read_file", json!({"path": "a.txt", "at": id})), &["2"]);
    for git_dir in [world.status().git_dir, side.git_dir] {
        let blobs = ["cat-file", "--batch-all-objects", "--batch"];
        assert!(!world.project.git_in(git_dir.as_ref(), &blobs).contains("hunter2"));
    }
    assert_eq!(files_holding(world.engine.home().data_dir(), "hunter2-"), Vec::<PathBuf>::new());
    assert_has(&world.refused(Purge { repo: REPO.into(), path: "typo".into() }).message, &["no snapshot"]);
}

/// A session whose prompt has got into the audit log, and into a stored request.
fn quoted_in_the_audit_log(world: &World, prompt: &str) -> String {
    let session = world.start(prompt);
    let write = json!({"path": "made.txt", "content": "1\n"});
    world.text("write_file", json!({"confirm_token": world.fact("write_file", write, "confirm_token")}));
    world.end(&session);
    let plan = world.owner(PlanUndo { repo: REPO.into(), session: Some(session.clone()) }).plan;
    world.owner(ApplyPlan { plan, leave_out: Vec::new() });
    assert!(world.owner(GetAudit::default()).audit.iter().any(|row| row.summary.contains(prompt)));
    session
}

#[test]
fn deleting_a_sessions_text_or_a_history_leaves_no_prompt_in_the_home() {
    let world = World::on(Project::with([("a.txt", "1\n")]).committed());
    world.configure(QUICK);
    let session = quoted_in_the_audit_log(&world, "Sack the accountant");
    world.owner(ForgetSession { session });
    let database = world.engine.home().database();
    let mut holding = files_holding(world.engine.home().data_dir(), "Sack the accountant");
    holding.retain(|file| file.parent() == database.parent());
    assert_eq!(holding, Vec::<PathBuf>::new());

    quoted_in_the_audit_log(&world, "Hide the losses");
    for name in ["side", "left"] {
        world.add_worktree(name);
        world.wait_for_repo(name);
    }
    world.owner(RemoveRepo { repo: "left".into(), delete_history: false });
    assert_eq!(world.owner(GetWorktreeHistories { repo: REPO.into() }).worktrees, ["side", "left"]);
    let lines = world.owner(GetAudit::default()).audit.len();
    world.owner(RemoveRepo { repo: REPO.into(), delete_history: true });
    assert_eq!(files_holding(world.engine.home().data_dir(), "Hide the losses"), Vec::<PathBuf>::new());
    assert_eq!((world.owner(GetAudit::default()).audit.len(), world.owner(GetPending {}).recent.len()), (lines, 0));
}

#[test]
fn the_doctor_repairs_a_damaged_history() {
    let world = World::with(&[("a.txt", "1\n")]);
    let [damaged, sound] = ["2\n", "3\n"].map(|text| world.save("a.txt", text));
    world.save("a.txt", "4\n");
    assert_eq!(world.checked("History").0, Health::Sound);
    let blob = world.history(&["rev-parse", &format!("{damaged}:a.txt")]);
    let file = Path::new(&world.status().git_dir).join("objects").join(&blob[..2]).join(&blob[2..]);
    fs::remove_file(&file).and_then(|()| fs::write(&file, "junk")).unwrap();
    let (health, detail) = world.checked("History");
    assert_eq!(health, Health::Repaired, "{detail}");
    assert_eq!(files_holding(world.engine.home().data_dir(), "junk").len(), 1, "it is set aside, not deleted");
    assert_has(&world.text("read_file", json!({"path": "a.txt", "at": sound})), &["3"]);
    assert!(world.owner(Doctor::default()).checks.iter().all(|check| check.health == Health::Sound));
    world.history(&["fsck"]);
}

#[cfg(unix)]
#[test]
fn the_doctor_brings_a_lost_database_back_without_stopping_recording() {
    for keeps_backup in [true, false] {
        let world = World::with(&[("a.txt", "1\n")]);
        let database = world.engine.home().database();
        fs::remove_file(&database).and_then(|()| fs::write(&database, [7; 8192])).unwrap();
        fs::remove_file(database.with_extension("db-wal")).unwrap();
        if !keeps_backup {
            fs::remove_file(database.with_extension("backup.db")).unwrap();
        }
        assert_eq!(world.checked("Database").0, Health::Repaired);
        let mut world = world;
        world.restart(|_| {});
        world.save("a.txt", "2\n");
        assert_eq!(world.history(&["show", "now^:a.txt"]), "1");
    }
}

#[cfg(unix)]
#[test]
fn the_doctor_builds_a_deleted_index_again_and_says_when_it_cannot() {
    let world = World::on(Project::with([("a.txt", "short lived")]).committed());
    world.save("a.txt", "2");
    let folder = world.engine.home().indexes();
    let log = || world.owner(GetTimeline { repo: REPO.into(), ..GetTimeline::default() }).entries.len();
    wait_for("the folder to go", || fs::remove_dir_all(&folder).is_ok());
    assert_ne!(world.checked("Search index").0, Health::Broken);
    assert_eq!((log(), world.checked("Search index").0), (2, Health::Sound));
    assert!(fs::read_dir(&folder).unwrap().any(|file| file.unwrap().path().extension().is_some_and(|it| it == "db")));

    // Nothing can be written there now, as on a full disk.
    wait_for("a file to take its place", || fs::remove_dir_all(&folder).and_then(|()| fs::write(&folder, "")).is_ok());
    assert_eq!(world.checked("Search index").0, Health::Broken);
    world.save("a.txt", "3");
    assert_eq!(log(), 3);
    wait_for("the search", || world.text("search_history", json!({"text": "short lived"})).contains("vanished"));
}

/// Gives a PATH on which this script is git.
#[cfg(unix)]
fn script_as_git(world: &World, script: &str) -> String {
    world.project.write("../bin/git", format!("#!/bin/sh\n{script}\n")).chmod("../bin/git", 0o755);
    format!("{}:{}", world.project.beside("bin").display(), std::env::var("PATH").unwrap())
}

#[cfg(unix)]
#[test]
fn the_doctor_finds_a_git_that_does_not_run() {
    let mut world = World::with(&[("a.txt", "1")]);
    assert_has(&world.checked("Git").1, &["git version"]);
    let path = script_as_git(&world, "echo 'No developer tools were found' >&2; exit 1");
    world.options.environment.push(("PATH".into(), path.into()));
    world.restart(|_| {});
    let (health, detail) = world.checked("Git");
    assert_eq!(health, Health::Broken);
    assert_has(&detail, &["No developer tools", "Install git"]);
}

#[cfg(unix)]
#[test]
fn the_app_packs_history_with_the_git_of_the_login_shell() {
    let mut world = World::unwatched(Project::with([("a.txt", "1")]), Front::Desktop);
    let (calls, usual) = (world.project.beside("calls"), std::env::var("PATH").unwrap());
    let path = script_as_git(&world, &format!("echo \"$@\" >> '{}'; PATH='{usual}' exec git \"$@\"", calls.display()));
    world
        .project
        .write("../shell", format!("#!/bin/sh\nPATH='{path}' exec /bin/sh -c \"$4\"\n"))
        .chmod("../shell", 0o755);
    world.options.environment.push(("SHELL".into(), world.project.beside("shell").into()));
    world.restart(|_| {});
    let world = world.watching();
    world.save("a.txt", "2");
    world.owner(Compact::default());
    assert_has(&fs::read_to_string(calls).unwrap(), &["pack-objects"]);
}

#[cfg(unix)]
#[test]
fn the_app_finds_gits_and_an_assistants_settings_where_the_login_shell_has_them() {
    let mut world = World::unwatched(Project::with([("a.txt", "1"), ("b.mine", "1")]), Front::Desktop);
    let [ignored, config, codex] = ["ignored", "gitconfig", "codex"].map(|name| world.project.beside(name));
    let moved = format!("GIT_CONFIG_GLOBAL='{}' CODEX_HOME='{}'", config.display(), codex.display());
    world.project.write("../ignored", "*.mine\n").write("../codex/config.toml", "");
    world.project.write("../gitconfig", format!("[core]\nexcludesFile = {}\n", ignored.display()));
    world.project.write("../shell", format!("#!/bin/sh\n{moved} exec /bin/sh -c \"$4\"\n")).chmod("../shell", 0o755);
    world.options.environment.push(("SHELL".into(), world.project.beside("shell").into()));
    world.restart(|_| {});
    let world = world.watching();
    assert_eq!(world.history(&["ls-tree", "--name-only", "now"]).trim(), "a.txt");
    world.engine.listening_on("http://127.0.0.1:1/mcp".into());
    world.owner(Connect { assistant: "codex".into(), ..Connect::default() });
    assert_has(&fs::read_to_string(codex.join("config.toml")).unwrap(), &["belay"]);
}
