//! The project's own commits, in `recall` and `search_history`.

use belay_engine::api::*;
use belay_testkit::{Project, files_holding, noise, wait_for_some};
use serde_json::{Value, json};

use crate::world::{REPO, World, assert_has};

fn commit(project: &Project, message: &str) -> String {
    project.git(&["add", "-A"]);
    project.git(&["commit", "-qm", message]);
    project.git(&["rev-parse", "--short=7", "HEAD"]).trim().into()
}

/// Belay comes to a project that has a past. Gives the id of the commit that mended the retries.
fn with_a_past() -> (World, String) {
    let project = Project::with([("http.py", "tries = 1\n")]).committed();
    let mend = commit(
        project.write("http.py", "tries = backoff_limit(5)\n"),
        "Retry uploads\n\nThe proxy drops idle sockets.",
    );
    project.write("http.py", "tries = 3\n").write(".env", "ZANZIBAR=quagga\n").write("private/plan.md", "okapi\n");
    commit(&project, "Tidy up\n\nDB_PASSWORD=swordfish");
    let world = World::unwatched(project, Front::Headless);
    world.configure("[history]\nexclude = [\"private\"]");
    (world.watching(), mend)
}

impl World {
    fn once_indexed(&self, tool: &str, arguments: Value) -> String {
        let whole = || Some(self.text(tool, arguments.clone())).filter(|answer| !answer.contains("still being built"));
        wait_for_some("the indexes", whole)
    }

    fn recalled(&self, query: &str) -> String {
        self.once_indexed("recall", json!({ "query": query }))
    }
}

#[test]
fn a_commit_is_found_by_its_message_its_paths_and_its_lines() {
    let (world, mend) = with_a_past();
    let line = format!("\ncommit {mend}");
    for question in ["Why do we retry uploads?", "what about the proxy and its idle sockets", "backoff limit", &mend] {
        assert_has(&world.recalled(question), &[&line, "Retry uploads", "http.py"]);
    }
    assert_has(&world.once_indexed("recall", json!({ "path": "http.py" })), &[&line]);
    let searched = world.once_indexed("search_history", json!({ "text": "backoff_limit" }));
    assert_has(&searched, &[&mend, "added to http.py| tries = backoff_limit(5)", "removed from http.py"]);

    let nothing = world.recalled("When did we move the uploads of invoices to Kafka streams?");
    assert!(nothing.starts_with("Nothing found") && !nothing.contains("\ncommit"), "{nothing}");
}

#[test]
fn a_question_that_retells_much_finds_the_change_before_the_notes_and_the_big_commit_with_its_words() {
    let project = Project::with([("http.py", "tries = 1\n")]).committed();
    let mend = commit(project.write("http.py", "tries = 5\n"), "Retry uploads when the proxy drops a socket");
    commit(project.write("CHANGES.md", "Retry uploads when the proxy drops a socket.\n"), "Note the proxy retry");
    let others: String = (0..300).map(|number| format!("name{number} = {number}\n")).collect();
    let words = "Retry, uploads, proxy, socket and drops all move.";
    commit(project.write("net.py", format!("{others}# {words}\n")), &format!("Rework uploads and sockets\n\n{words}"));
    let world = World::on(project);
    let first =
        |question: &str| world.recalled(question).lines().find(|it| it.starts_with("commit ")).map(String::from);
    let retold = "Customers behind the Frankfurt office's proxy grumbled that overnight uploads of scanned invoices \
                  died with a dropped socket. Do we retry?";
    assert_has(&first(retold).unwrap(), &[&mend]);
}

#[test]
fn a_commit_that_may_share_its_words_by_chance_is_quoted_but_is_no_result() {
    let project = Project::with([("http.py", "tries = 1\n")]).committed();
    let mend = commit(project.write("http.py", "tries = 5\n"), "Retry uploads when the proxy drops a socket");
    let others: String = (0..20).map(|number| format!("name{number} = {number}\n")).collect();
    let chance = commit(project.write("net.py", format!("{others}invoices = thumbnails = queue\n")), "Add settings");
    let world = World::on(project);
    let doubtful = world.recalled("When did the queue of invoices stall in Kafka?");
    assert!(doubtful.starts_with("Nothing found") && !doubtful.contains(&chance), "{doubtful}");
    assert_has(&doubtful, &["ask with its words: \"Add settings\""]);
    assert_has(&world.recalled("Does the Frankfurt proxy make us retry uploads?"), &["1 matching commit", &mend]);
}

#[test]
fn secrets_and_excluded_or_purged_files_are_in_no_answer_and_no_index() {
    let (world, _) = with_a_past();
    for word in ["quagga", "okapi", "swordfish"] {
        let answers = [world.recalled(word), world.once_indexed("search_history", json!({ "text": word }))];
        assert!(answers.iter().all(|answer| !answer.contains("Tidy up")), "{answers:?}");
        assert_eq!(files_holding(&world.engine.home().data_dir().join("index"), word).len(), 0, "{word}");
    }
    let told = world.recalled("tidy up");
    assert!(told.contains("Changed: http.py\n") && !told.contains("swordfish"), "{told}");

    world.owner(Purge { repo: REPO.into(), path: "http.py".into() });
    assert!(world.recalled("backoff limit").starts_with("Nothing found"));
}

#[test]
fn a_purged_file_is_not_found_in_commits_under_its_earlier_name() {
    let (world, _) = with_a_past();
    world.project.rename("http.py", "net.py");
    world.owner(Purge { repo: REPO.into(), path: "net.py".into() });
    assert!(world.recalled("backoff limit").starts_with("Nothing found"));
    assert_has(&world.failure("read_file", json!({ "path": "http.py", "at": "project:HEAD~1" })), &["not in history"]);
}

#[test]
fn a_file_that_was_deleted_before_belay_watched_can_be_purged() {
    let project = Project::with([("a.txt", "a\n")]).committed();
    commit(project.write("data/customers.csv", "zebra,42\n"), "Add samples");
    commit(project.remove("data/customers.csv"), "Drop samples");
    let world = World::on(project);
    assert_has(&world.recalled("zebra"), &["Add samples"]);

    let purge = |path: &str| Purge { repo: REPO.into(), path: path.into() };
    assert_has(&world.refused(purge("data/other.csv")).message, &["no snapshot"]);
    world.owner(purge("data"));
    assert!(world.recalled("zebra").starts_with("Nothing found"));
    assert_eq!(files_holding(&world.engine.home().data_dir().join("index"), "zebra").len(), 0);
    world.failure("read_file", json!({ "path": "data/customers.csv", "at": "project:HEAD~1" }));
}

#[test]
fn under_a_small_cap_the_newest_commits_are_kept() {
    let project = Project::with([("a.txt", "a\n")]).committed();
    for (seed, subject) in (0..).zip(["Feed the aardvark"].into_iter().chain(["More"; 38]).chain(["Feed the zebra"])) {
        let names: String =
            noise(seed, 2000).chunks(5).map(|bytes| format!("n{bytes:02x?}\n").replace(", ", "")).collect();
        commit(project.write("names.txt", names), subject);
    }
    let world = World::on(project);
    assert_has(&world.recalled("aardvark"), &["Feed the aardvark"]);
    let files = std::fs::read_dir(world.engine.home().data_dir().join("index")).unwrap();
    let file = files.map(|file| file.unwrap().path()).find(|path| path.extension().unwrap() == "commits").unwrap();
    let fits_a_twentieth = || {
        let sql = "SELECT page_count * page_size <= ? FROM pragma_page_count, pragma_page_size";
        rusqlite::Connection::open(&file)
            .unwrap()
            .query_row(sql, [(8 << 20) / 20], |row| row.get::<_, bool>(0))
            .unwrap()
    };
    assert!(!fits_a_twentieth());

    world.configure("[history]\nmax_history_mb = 8");
    assert_has(&world.recalled("zebra"), &["Feed the zebra"]);
    assert!(world.recalled("aardvark").starts_with("Nothing found"));
    assert!(fits_a_twentieth());
}

#[test]
fn a_commit_that_holds_a_sessions_work_is_told_with_it_once_and_followed_through_an_amend() {
    let (world, _) = with_a_past();
    let session = world.start("Cache the catalogue");
    world.save("cache.py", "catalogue = memoised(load_catalogue)\n");
    world.end(&session);
    let first = commit(&world.project, "Keep the catalogue in memory");
    for question in ["catalogue", "keep in memory"] {
        let answer = world.recalled(question);
        assert_has(&answer, &[&format!("\n{session}"), &format!("committed in {first}")]);
        assert!(!answer.contains("\ncommit ") && answer.matches(&first).count() == 1, "{answer}");
    }

    world.project.git(&["commit", "--amend", "-qm", "Memoise the catalogue"]);
    assert!(!world.recalled("catalogue").contains(&first));
    assert_eq!(world.sessions()[0].commits.iter().map(|it| &it.subject).collect::<Vec<_>>(), ["Memoise the catalogue"]);
}
