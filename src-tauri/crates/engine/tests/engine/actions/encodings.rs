//! A file that is not UTF-8, in each tool that shows or changes it.

use super::*;

const LATIN_1: &[u8] = b"gr\xf6\xdfe = 1\nplain = 2\n";

fn latin_1() -> Gate {
    Gate::on(Project::with([("old.txt", LATIN_1), ("new.txt", "größer\n".as_bytes())]).committed())
}

#[test]
fn a_read_says_so_and_spells_out_the_bytes() {
    let gate = latin_1();
    for (tool, arguments) in [
        ("read_file", json!({ "path": "old.txt" })),
        ("search_files", json!({ "pattern": "gr..e =" })),
        ("search_history", json!({ "text": r"gr\xF6\xDFe = 1" })),
        ("why", json!({ "path": "old.txt", "line": 1 })),
        ("git_command", json!({ "command": "show HEAD:old.txt" })),
        ("git_command", json!({ "command": "log -p", "source": "project" })),
    ] {
        assert_has(&gate.text(tool, arguments), &[r"gr\xF6\xDFe = 1", "Not UTF-8"]);
    }
    assert!(!gate.text("read_file", json!({ "path": "new.txt" })).contains("UTF-8"));
}

#[test]
fn git_output_that_is_cut_inside_a_letter_is_still_utf8() {
    let gate = Gate::with(&[("a", &"仕事\n".repeat(200))]);
    for max_tokens in 100..107 {
        let answer = gate.text("git_command", json!({ "command": "show HEAD:a", "max_tokens": max_tokens }));
        assert!(answer.starts_with("仕事") && !answer.contains("UTF-8"), "{answer}");
    }
}

#[test]
fn a_search_that_cannot_match_says_why() {
    let gate = latin_1();
    assert_has(
        &gate.text("search_files", json!({ "pattern": "größe =" })),
        &["No match", "1 file (old.txt)", "Not UTF-8"],
    );
    assert_says(gate.text("search_history", json!({ "text": "größe =" })), "only in files that are UTF-8");
    assert_says(gate.text("git_command", json!({ "command": "grep 'größe ='" })), "only in files that are UTF-8");
}

#[test]
fn a_write_shows_every_line_whose_bytes_would_change() {
    let gate = latin_1();
    for first in ["gr\u{fffd}\u{fffd}e = 1", r"gr\xF6\xDFe = 1", "größe = 1"] {
        let asked = gate.ask(&gate.clicker, "write_file", write("old.txt", &format!("{first}\nplain = 2\n")));
        let Preview { files, warnings, .. } = gate.preview(&asked);
        assert_eq!(files[0].hunks[0].lines, [r"-gr\xF6\xDFe = 1", &format!("+{first}"), " plain = 2"]);
        assert_says(files[0].note.as_ref().unwrap(), "from an unknown encoding to UTF-8");
        assert_says(&warnings[0], "old.txt is not UTF-8");
    }
    gate.act("edit_files", edit("old.txt", " = 1", " = 3"));
    assert_eq!(fs::read(gate.project.path("old.txt")).unwrap(), b"gr\xf6\xdfe = 3\nplain = 2\n");
}

#[test]
fn one_accent_in_the_place_of_another_is_a_change() {
    let gate = latin_1();
    let since = gate.snapshot();
    gate.project.write("old.txt", b"gr\xfc\xdfe = 1\nplain = 2\n");
    assert_has(&gate.text("what_changed", json!({ "since": since })), &[r"-gr\xF6\xDFe", r"+gr\xFC\xDFe", "Not UTF-8"]);
}
