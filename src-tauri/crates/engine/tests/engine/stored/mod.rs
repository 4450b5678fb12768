//! What a released version stored opens whole. `tests/homes` has archives of each storage format, which never
//! change. After a change of format, `KEEP_HOME=tests/homes/format-N` has the tests of this version write the next.

#[cfg(unix)]
mod hooked;

use std::{fs, path::Path, process::Command};

use belay_engine::api::*;
use belay_testkit::{Project, files_holding, wait_for_some};
use serde_json::{Value, json};

use crate::world::{REPO, World, assert_has};

const SETTINGS: &str = "# Kept as written.\n[history]\ngroup_lines = 7\nexclude = [\"private\"]\n";
/// Beside the home's own files: the ids and the token that the version which wrote it gave out.
const GIVEN_OUT: &str = "given-out.json";

/// Leaves something of every kind that a home holds: packed and loose snapshots, rewritten ids, sessions, a client.
fn fill_a_home() -> World {
    let world =
        World::with(&[("src/auth.ts", "const timeout = 5;\n"), ("leak.txt", "hunter2\n"), ("é 日本.md", "\r\n")]);
    world.configure(SETTINGS);
    let session = world.start("Fix login timeouts");
    let attempt = world.save("src/auth.ts", "const brieflyLived = 60;\n");
    let run = |tool, arguments| {
        let token = world.fact(tool, arguments, "confirm_token");
        wait_for_some("the result", || {
            (world.fact(tool, json!({ "confirm_token": token }), "status") != "running").then_some(())
        });
    };
    run("write_file", json!({ "path": "src/auth.ts", "content": "const skew = 30;\n" }));
    run("run_command", json!({ "command": "git --version" }));
    let checkpoint = world.fact("checkpoint", json!({ "title": "Allow for clock skew" }), "commitHash");
    world.text("end_session", json!({ "sessionId": session, "outcome": "worked", "notes": "The clocks differed." }));
    world.owner(Purge { repo: REPO.into(), path: "leak.txt".into() });
    world.owner(Compact { repo: None });
    world.save("notes.md", "Still loose.\n");
    let access = Access { mode: Mode::ReadOnly, repos: Some(vec![REPO.into()]), ..Access::default() };
    let token = world.owner(AddClient { name: "reader".into(), access }).token;
    let given_out = json!({ "session": session, "attempt": attempt, "checkpoint": checkpoint, "token": token });
    fs::write(world.engine.home().data_dir().join(GIVEN_OUT), given_out.to_string()).unwrap();
    world.engine.stop();
    world
}

fn tar(folder: &Path, args: &[&str]) {
    assert!(Command::new("tar").current_dir(folder).args(args).status().unwrap().success());
}

fn pack(world: World) -> Vec<u8> {
    let home = world.engine.home().data_dir();
    tar(home, &["-czf", "../home.tar.gz", "--exclude", "./run", "--exclude", "./logs", "."]);
    fs::read(world.project.beside("home.tar.gz")).unwrap()
}

fn unpack(world: &mut World, archive: &[u8]) {
    unpack_with(world, archive, |_| {});
}

/// `change` gets the database before this version has opened it.
fn unpack_with(world: &mut World, archive: &[u8], change: impl FnOnce(&Path)) {
    let home = world.engine.home().clone();
    world.restart(|world| {
        fs::remove_dir_all(home.data_dir()).unwrap();
        fs::create_dir(home.data_dir()).unwrap();
        fs::write(world.project.beside("home.tar.gz"), archive).unwrap();
        tar(home.data_dir(), &["-xzf", "../home.tar.gz"]);
        change(&home.database());
    });
}

/// The folder that a stored home watched is long gone, so the world's own takes its place.
fn watch_own_folder(world: &mut World) {
    world.restart(|world| {
        let (database, moved) = (world.engine.home().database(), [world.project.root().to_str().unwrap()]);
        rusqlite::Connection::open(database).unwrap().execute("UPDATE repos SET path = ?", moved).unwrap();
    });
    world.owner(WaitUntilRead { repo: REPO.into() });
}

fn stored(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/homes").join(name)).unwrap()
}

fn keep(archive: &[u8], suffix: &str) {
    if let Ok(path) = std::env::var("KEEP_HOME") {
        fs::write(format!("{path}{suffix}.tar.gz"), archive).unwrap();
    }
}

fn assert_opens_whole(archive: &[u8]) {
    let mut world = World::with(&[("src/auth.ts", "const skew = 30;\n"), ("leak.txt", "hunter2\n")]);
    let home = world.engine.home().clone();
    unpack(&mut world, archive);
    let given_out: Value = serde_json::from_slice(&fs::read(home.data_dir().join(GIVEN_OUT)).unwrap()).unwrap();
    let given = |name: &str| given_out[name].as_str().unwrap();
    world.client = world.engine.authenticate(given("token")).unwrap().unwrap();

    let reader = world.owner(GetClients {}).clients.into_iter().find(|client| client.name == "reader").unwrap();
    assert_eq!((reader.access.mode, reader.access.repos), (Mode::ReadOnly, Some(vec![REPO.into()])));
    assert_eq!(fs::read_to_string(home.config_file()).unwrap(), SETTINGS);
    assert_eq!(world.engine.config().history.group_lines, 7);
    assert_eq!(world.owner(GetStatus {}).problems, [""; 0]);
    let audit = world.owner(GetAudit { event: Some("done".into()), ..GetAudit::default() }).audit;
    assert_eq!(audit.iter().map(|row| row.tool.as_str()).collect::<Vec<_>>(), ["run_command", "write_file"]);

    let read = |world: &World, at| world.text("read_file", json!({ "path": "src/auth.ts", "at": given(at) }));
    assert_has(&read(&world, "attempt"), &["brieflyLived = 60"]);
    assert_has(&read(&world, "checkpoint"), &["skew = 30"]);
    assert_has(&world.text("search_history", json!({ "text": "brieflyLived" })), &["src/auth.ts", "vanished"]);
    let recalled = world.text("recall", json!({ "query": given("session") }));
    assert_has(&recalled, &["Fix login timeouts", "git --version", "The clocks differed."]);
    assert_has(&world.main_line().join("\n"), &["Allow for clock skew", "First snapshot"]);
    assert_eq!(world.history(&["show", "now:notes.md", "now:é 日本.md"]).trim_end(), "Still loose.");
    world.history(&["fsck", "--strict"]);

    watch_own_folder(&mut world);
    world.save("src/auth.ts", "const skew = 45;\n");
    assert_eq!(world.history(&["ls-tree", "-r", "--name-only", "now"]).trim_end(), "src/auth.ts");
    assert_has(&world.text("what_changed", json!({ "since": given("checkpoint") })), &["+const skew = 45;"]);
    let checks = world.owner(Doctor::default()).checks;
    assert!(checks.iter().all(|check| check.health == Health::Sound), "{checks:#?}");
}

#[test]
fn the_home_that_this_version_writes_opens_whole() {
    let archive = pack(fill_a_home());
    assert_opens_whole(&archive);
    keep(&archive, "");
}

#[test]
fn the_home_of_each_format_opens_whole() {
    assert_opens_whole(&stored("format-1.tar.gz"));
    assert_opens_whole(&stored("format-2.tar.gz"));
    assert_opens_whole(&stored("format-3.tar.gz"));
}

fn assert_imports_whole(archive: &[u8]) {
    let world = World::unwatched(Project::empty(), Front::Headless);
    fs::write(world.project.beside("disk.tar.gz"), archive).unwrap();
    tar(&world.project.beside(""), &["-xzf", "disk.tar.gz"]);
    let given_out: Value =
        serde_json::from_slice(&fs::read(world.project.beside("disk").join(GIVEN_OUT)).unwrap()).unwrap();
    world.owner(ImportBackup { folder: world.project.beside("disk") });
    let attempt = world.text("read_file", json!({ "path": "src/auth.ts", "at": given_out["attempt"] }));
    assert_has(&attempt, &["brieflyLived = 60"]);
    assert_has(&world.recall("login"), &["Fix login timeouts", "git --version", "The clocks differed."]);
    assert_eq!(world.engine.config().history.exclude, ["private"]);
    world.history(&["fsck", "--strict"]);
}

#[test]
fn the_backup_that_this_version_writes_imports_whole() {
    let mut world = fill_a_home();
    let disk = world.project.beside("disk");
    world.restart(|_| {});
    world.owner(Backup { folder: disk.clone() });
    fs::copy(world.engine.home().data_dir().join(GIVEN_OUT), disk.join(GIVEN_OUT)).unwrap();
    tar(&world.project.beside(""), &["-czf", "disk.tar.gz", "disk"]);
    let archive = fs::read(world.project.beside("disk.tar.gz")).unwrap();
    drop(world);
    assert_imports_whole(&archive);
    keep(&archive, "-backup");
}

#[test]
fn the_backup_of_each_format_imports_whole() {
    assert_imports_whole(&stored("format-3-backup.tar.gz"));
}

/// In it a conversation reported an edit, ran failing tests into `tail`, and the person saved between its two prompts.
#[test]
fn a_conversation_of_format_1_reads_and_undoes_and_guesses_no_author() {
    let mut world = World::with(&[("code.py", "assistant\n"), ("notes.md", "person\n"), ("other.py", "a\n")]);
    unpack(&mut world, &stored("format-1-hooks.tar.gz"));
    watch_own_folder(&mut world);
    let [session] = world.sessions().try_into().unwrap();
    assert_eq!((session.turns.len(), session.result.unwrap().result), (0, CommandResult::Failed));
    assert_has(&world.recall("sorting"), &["Fix the paging", "And the sorting", "`pytest` failed", "Paged."]);
    let undo = || world.owner(PlanUndo { repo: REPO.into(), session: None });
    assert_eq!((undo().preview.files.len(), undo().preview.uncertain), (2, vec!["notes.md".to_owned()]));

    // Resumed, it has turns from there on, and what was saved since its end is not its own.
    world.save("other.py", "person\n");
    let (assistant, conversation, folders) = ("claude-code".into(), "one".into(), vec![world.project.root().into()]);
    world.owner(HookEvent { assistant, conversation, folders, moment: HookMoment::Prompt { prompt: "Go on".into() } });
    assert_eq!(world.sessions().iter().map(|it| it.turns.len()).collect::<Vec<_>>(), [1]);
    let Plan { plan, preview } = undo();
    world.owner(ApplyPlan { plan, leave_out: preview.uncertain });
    assert_eq!(
        ["code.py", "notes.md", "other.py"].map(|path| world.project.read(path)),
        ["a\n", "person\n", "person\n"]
    );
}

#[test]
fn a_password_that_format_1_stored_is_masked() {
    let mut world = World::with(&[("code.py", "assistant\n")]);
    unpack_with(&mut world, &stored("format-1-hooks.tar.gz"), |database| {
        let sql = "UPDATE commands SET command = 'curl -u admin:swordfish localhost', output = 'mysql -pswordfish'";
        rusqlite::Connection::open(database).unwrap().execute(sql, []).unwrap();
    });
    assert_has(&world.recall("paging"), &["curl -u admin:"]);
    assert_eq!(files_holding(world.engine.home().data_dir(), "swordfish"), [] as [std::path::PathBuf; 0]);
}
