use belay_guard::Danger;
use belay_testkit::seeded;
use proptest::{prelude::*, sample::select, test_runner::TestRunner};

use crate::disk::Disk;

/// There is no `..`, and nothing that starts a path at the root: in PowerShell a backslash alone would.
const PIECES: &str = "rm|-rf|find|-exec|-delete|-name|!|xargs|-I|git|clean|push|-f|mv|cp|rsync|--delete|cd|sh -c|eval|for x in|do|done|\
    f()|f|x=|$x|${x%|${x:-|$(|`|(|)|{|}|,|'|\"|a\\|~|*|[|]|;|&&|>|<<E|⏎|src|é|新|\0|=~|Remove-Item|gci|-Path|$_|@(|cmd /c |:|-| | | | ";

#[test]
fn no_line_makes_it_panic_or_write() {
    let disk = Disk::new();
    let before = belay_testkit::files_under(disk.all.root());
    let pieces = PIECES.split('|').chain(["|"]).collect::<Vec<_>>();
    let line = prop::collection::vec((select(pieces), select(vec!["", " ", " "])), 0..24);
    let cases = std::env::var("BELAY_FUZZ_CASES").map_or(1000, |cases| cases.parse().unwrap());
    let outcome = TestRunner::new(seeded(cases)).run(&line, |pieces| {
        let line: String = pieces.into_iter().flat_map(|(piece, gap)| [piece, gap]).collect();
        disk.dangers(&line);
        disk.dangers(&format!("PS> {line}"));
        Ok(())
    });
    outcome.unwrap();
    assert!(before == belay_testkit::files_under(disk.all.root()), "the guard changed the disk");
}

#[test]
fn a_loss_is_the_same_however_the_command_is_wrapped() {
    let disk = Disk::new();
    let plain = disk.dangers("rm -r ~/Pictures");
    assert_eq!(plain.len(), 1);
    let wraps = vec![
        "( LINE )",
        "{ LINE; }",
        "true && LINE",
        "if true; then LINE; fi",
        "sudo sh -c QUOTED",
        "eval QUOTED",
        "for i in 1 2; do LINE; done",
        "cd /tmp; LINE",
    ];
    let outcome = TestRunner::new(seeded(200)).run(&prop::collection::vec(select(wraps), 1..4), |wraps| {
        let wrap =
            |line: String, wrap: &&str| wrap.replace("LINE", &line).replace("QUOTED", &shell_words::quote(&line));
        let line = wraps.iter().fold("rm -r ~/Pictures".into(), wrap);
        prop_assert_eq!(&disk.dangers(&line), &plain, "{}", line);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_line_that_nests_or_multiplies_without_end_is_given_up_on() {
    let disk = Disk::new();
    let unclear = [Danger::Unclear("this command".into())];
    assert_eq!(disk.dangers("f() { f; }; f; rm -r dist"), unclear);
    assert_eq!(disk.dangers(&format!("{}rm -r ~/Pictures", "eval ".repeat(100))), unclear);
    assert_eq!(disk.dangers(&format!("rm -r {}", "{a,b}".repeat(60))), [Danger::Unclear("rm".into())]);
    assert_eq!(disk.dangers(&format!("x=a; {}rm -r $x", "x=$x$x; ".repeat(60))), [Danger::Unclear("rm".into())]);
    assert_ne!(disk.dangers(&format!("PS> rm {}'a'{}", "(".repeat(3000), ")".repeat(3000))), []);
    assert_ne!(disk.dangers(&format!("find ~ {}-delete", "! ".repeat(3000))), []);
}
