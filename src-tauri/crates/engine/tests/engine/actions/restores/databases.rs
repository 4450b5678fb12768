//! Restoring SQLite databases, whose newest rows are in a second file.

use std::path::Path;

use rusqlite::Connection;

use super::*;

/// Adds a row as a program does that is then killed, so that the row is only in the log.
fn insert(gate: &Gate, row: &str) {
    let database = Connection::open(gate.project.path("app.db")).unwrap();
    database.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    let prepare = "PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS rows (text); PRAGMA wal_checkpoint(TRUNCATE)";
    database.execute_batch(prepare).unwrap();
    database.execute("INSERT INTO rows VALUES (?)", [row]).unwrap();
}

fn rows(file: &Path) -> String {
    Connection::open(file).unwrap().query_row("SELECT group_concat(text) FROM rows", [], |row| row.get(0)).unwrap()
}

/// The snapshot is from when it had one row of three.
fn with_database(ignored: &str) -> (Gate, String) {
    let gate = Gate::with(&[(".gitignore", ignored), ("notes", "1"), ("notes-journal", "1")]);
    insert(&gate, "old");
    let at = gate.snapshot();
    ["newer", "newest"].iter().for_each(|row| insert(&gate, row));
    gate.project.write("notes", "2").write("notes-journal", "2");
    (gate, at)
}

#[test]
fn a_database_is_restored_and_written_out_with_its_log() {
    let (gate, at) = with_database("*-shm");
    let restore = plan(&gate, &at, &["app.db", "notes"]);
    assert_says(&restore.preview.warnings[0], "app.db is an SQLite database");
    assert_eq!(apply_all(&gate, restore).paths, ["app.db", "app.db-wal", "notes"]);
    assert_eq!(rows(&gate.project.path("app.db")), "old");

    gate.owner(Export { repo: REPO.into(), at, paths: vec!["app.db".into()], to: gate.project.beside("copy") });
    assert_eq!(rows(&gate.project.beside("copy").join("app.db")), "old");
}

#[test]
fn half_a_database_cannot_be_chosen() {
    let (gate, at) = with_database("");
    let (plan, files) = (plan(&gate, &at, &[]).plan, gate.files());
    assert_says(gate.refused(ApplyPlan { plan, leave_out: vec!["app.db-wal".into()] }), "only change together");
    assert!(gate.files() == files);
}

#[test]
fn a_database_is_left_alone_while_history_does_not_hold_one_of_its_files() {
    for (ignored, recorded) in [("app.db-wal", "app.db"), ("app.db", "app.db-wal")] {
        let (gate, at) = with_database(ignored);
        let restore = plan(&gate, &at, &[]);
        let left = restore.preview.left_alone.iter().find(|it| it.path == recorded).unwrap();
        assert_says(&left.reason, &format!("SQLite database with {ignored},"));
        assert_eq!(apply_all(&gate, restore).paths, ["notes", "notes-journal"]);
        assert_eq!(rows(&gate.project.path("app.db")), "old,newer,newest");
    }
}

#[test]
fn the_rescue_of_a_database_warns_of_a_log_that_stays() {
    let (gate, _) = with_database("app.db*");
    gate.owner(GetLosses::default());
    gate.project.remove("app.db");
    let preview = gate.owner(PlanRescue { repo: REPO.into(), ids: Vec::new() }).preview;
    assert_says(&preview.warnings[0], "app.db-wal would stay as it is");
}
