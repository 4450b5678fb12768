//! The account of the last working day.

use belay_engine::api::*;

use super::world_with;
use crate::world::{REPO, World, assert_has};

const DAY: i64 = 24 * 3600;

impl World {
    /// Moves to nine in the morning, so many days on.
    fn morning(&self, days: i64) {
        self.advance(days * DAY + 9 * 3600 - self.now().as_second() % DAY);
    }

    fn commit_as(&self, author: &str, message: &str) {
        self.project.git(&[
            "commit",
            "--all",
            "--message",
            message,
            "--author",
            author,
            "--date",
            &self.now().to_string(),
        ]);
    }

    fn stand_up(&self) -> StandUp {
        self.owner(GetStandUp { repo: None })
    }
}

#[test]
fn the_last_day_of_work_is_told_after_days_off_and_then_today() {
    let files =
        ["login.ts", "cache.ts", "notes.md", "tried.ts", "theirs.ts", "old.ts"].map(|path| (path, "as it was\n"));
    let world = world_with(&files);
    world.project.git(&["config", "user.email", "me@example.com"]);
    world.morning(1);
    world.type_in("old.ts", "as it was", "long ago");
    world.morning(1);
    let date = world.now().strftime("%F").to_string();
    let login = world.conversation("claude-code", "login");
    login.asked("Fix the login timeout").sees("npm test", 1, "Error: too slow").says("Shall I raise it?");
    login
        .asked("yes")
        .edits("login.ts", "as it was", "sixty seconds")
        .sees("npm test", 0, "")
        .says("Raised it.\nMore.");
    login.sees("cargo clippy", 1, "error: unused variable").ends();
    world.commit_as("Me <me@example.com>", "Raise the timeout");
    let cache = world.conversation("codex", "cache");
    cache.asked("Try caching the tokens").edits("cache.ts", "as it was", "a map of tokens").says("Cached.").ends();
    world.undo(&cache.session("Try caching the tokens").id);
    world.conversation("gemini", "question").asked("How does logout work?").says("By a cookie.").ends();
    world.type_in("notes.md", "as it was", "a plan");
    world.type_in("tried.ts", "as it was", "an idea");
    world.type_in("tried.ts", "an idea", "as it was");
    world.past("unhooked", 0).asked("Reword their module").edits("theirs.ts").says("Reworded.");
    world.type_in("theirs.ts", "as it was", "reworded");
    world.commit_as("Other <other@example.com>", "Pulled from elsewhere");
    world.advance(60);
    world.import();

    world.morning(3);
    let StandUp { days, text } = world.stand_up();
    let [day] = &days[..] else { panic!("{text}") };
    assert_eq!((&day.date, day.repo.as_str()), (&date, REPO));
    let done = [
        "Fix the login timeout (with claude-code: login.ts). It said: \"Raised it.\"",
        "Reword their module (with claude-code: theirs.ts). It said: \"Reworded.\"",
        "My own edits to notes.md",
    ];
    assert_eq!(day.done, done);
    assert_eq!(day.taken_back, ["Try caching the tokens (with codex: cache.ts)", "My own edits to tried.ts"]);
    assert_eq!(day.looked_into, ["How does logout work? (with gemini). It said: \"By a cookie.\""]);
    assert!(matches!(&day.committed[..], [only] if only.starts_with("Raise the timeout (")), "{text}");
    assert!(matches!(&day.still_failing[..], [only] if only.starts_with("`cargo clippy`")), "{text}");
    assert_has(
        &text,
        &["Done:\n- Fix the login", "Committed:\n- Raise", "Still failing:\n- `cargo", "Taken back:\n- Try"],
    );

    let lint = world.conversation("codex", "lint");
    lint.asked("Make the linter pass")
        .edits("old.ts", "long ago", "clean")
        .sees("cargo clippy", 0, "")
        .says("It does.");
    let StandUp { days, text } = world.stand_up();
    assert_eq!((days.len(), days[0].still_failing.len(), days[1].done.len()), (2, 0, 1), "{text}");
    assert_has(&text, &[&format!("{REPO}, today\nDone:\n- Make the linter pass")]);
}

#[test]
fn work_that_was_taken_back_the_next_day_is_told_once() {
    let world = world_with(&[("cache.ts", "as it was\n")]);
    world.project.git(&["config", "user.email", "me@example.com"]);
    assert_eq!(world.stand_up().text, "Belay knows of no work yet.\n");
    world.morning(1);
    let cache = world.conversation("codex", "cache");
    cache.asked("Try caching the tokens").edits("cache.ts", "as it was", "a map of tokens").says("Cached.").ends();
    world.morning(1);
    world.undo(&cache.session("Try caching the tokens").id);
    let text = world.stand_up().text;
    assert!(text.matches("Try caching").count() == 1 && !text.contains("Done"), "{text}");
    world.morning(1);
    assert_has(&world.stand_up().text, &["Taken back:\n- Try caching"]);
}

#[test]
fn a_short_prompt_that_leads_to_other_files_is_a_task_of_its_own() {
    let world = world_with(&[("a.js", "a\n")]);
    world.morning(1);
    let talk = world.conversation("codex", "one");
    talk.asked("Add the login page with its form").writes("login.js", "1\n").says("Added.");
    talk.asked("fix CSV export").writes("csv.js", "1\n").says("Fixed.");
    let tasks = ["- Add the login page with its form (with codex: login.js)", "- fix CSV export (with codex: csv.js)"];
    assert_has(&world.stand_up().text, &tasks);
}

#[test]
fn a_task_that_was_taken_back_is_not_done_though_its_file_has_other_work() {
    let world = world_with(&[("a.py", "limit = 1\n\n\nsecure = False\n"), ("b.py", "key = name\n")]);
    world.morning(1);
    let talk = world.conversation("codex", "one");
    talk.asked("Lowercase all the keys")
        .edits("b.py", "name", "name.lower()")
        .sees("pytest", 1, "1 failed in 0.1s")
        .edits("b.py", ".lower()", "")
        .says("No.");
    talk.asked("Raise the form limit").edits("a.py", "1", "2000").says("Raised.");
    talk.asked("Secure the session cookies").edits("a.py", "False", "True").says("Secured.").ends();
    world.undo(&talk.session("Lowercase all the keys").turns[2].id);
    let text = world.stand_up().text;
    let (done, taken_back) = text.split_once("Taken back").unwrap();
    assert!(done.contains("Raise the form") && !done.contains("Secure") && !done.contains("Lowercase"), "{text}");
    assert_has(taken_back, &["Lowercase all the keys (with codex: b.py)", "Secure the session cookies"]);
}
