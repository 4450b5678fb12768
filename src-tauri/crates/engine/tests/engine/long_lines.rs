//! Answers that must be cut.

use serde_json::json;

use crate::world::{World, assert_has};

#[test]
fn a_notebooks_picture_leaves_room_for_the_lines_after_it() {
    let world = World::with(&[("plot.ipynb", "{}\n")]);
    let picture = "A".repeat(150_000);
    world.save("plot.ipynb", &format!("first cell\n\"image/png\": \"{picture}\"\nlast cell\n"));
    let read = world.text("read_file", json!({ "path": "plot.ipynb" }));
    assert_has(&read, &["first cell", "more bytes of this line]\nlast cell", "start_line=2, end_line=2"]);
    let alone = json!({ "path": "plot.ipynb", "start_line": 2, "end_line": 2, "max_tokens": 40_000 });
    assert!(world.text("read_file", alone).contains(&picture));
    for command in ["show HEAD:plot.ipynb", "diff HEAD~1", "blame plot.ipynb"] {
        let answer = world.text("git_command", json!({ "command": command }));
        assert!(answer.contains("last cell") && answer.len() < 2000, "{command}: {answer}");
    }
}

#[test]
fn each_hunk_header_counts_the_lines_below_it_however_the_answer_is_cut() {
    let text = |word: &str| {
        (0..90).map(|at| format!("{} {at}\n", if at % 20 < 9 { word } else { "same" })).collect::<String>()
    };
    let world = World::with(&[("a.txt", &text("old"))]);
    let since = world.snapshot();
    world.save("a.txt", &text("new"));
    for max_tokens in [200, 260, 4000] {
        let answer = world.text("what_changed", json!({ "since": since, "max_tokens": max_tokens }));
        let hunks: Vec<_> = answer.split("\n@@ ").skip(1).collect();
        assert!(!hunks.is_empty(), "{answer}");
        for hunk in hunks {
            let (header, body) = hunk.split_once(" @@\n").unwrap();
            let counts: Vec<usize> =
                header.split(' ').map(|it| it.split_once(',').unwrap().1.parse().unwrap()).collect();
            assert_eq!(counts, ['-', '+'].map(|sign| body.lines().filter(|it| it.starts_with([' ', sign])).count()));
        }
    }
}
