use belay_git::Command;
use belay_testkit::seeded;
use proptest::prelude::*;
use proptest::sample::select;

fn spelled(line: &str) -> String {
    Command::parse(line).map_or_else(|error| format!("error: {error}"), |command| command.words().join(" "))
}

#[test]
fn options_are_read_as_git_reads_them() {
    for (typed, meant) in [
        ("git --no-pager log -5 --onel", "log --max-count=5 --oneline"),
        ("log -pS token -n 2", "log -p -Stoken -n2"),
        ("log --since '1 hour ago' --grep='a b'", "log --since=1 hour ago --grep=a b"),
        ("log -S --output=x", "log -S--output=x"),
        ("log --grep -- -- --output=x", "log --grep=-- -- --output=x"),
        ("log -C -M50% --stat 80", "log -C -M50% --stat 80"),
        ("shortlog -sne", "shortlog -s -n -e"),
        ("grep -in3 word HEAD", "grep -i -n --context=3 -eword HEAD"),
        ("branch --contains", "branch --contains=HEAD"),
        ("diff --color=always --no-ext-diff", "diff"),
    ] {
        assert_eq!(spelled(typed), meant);
    }
}

#[test]
fn a_refusal_names_what_it_refuses() {
    for (typed, named) in [
        ("log --output=x", "--output"),
        ("log --outp x", "--outp"),
        ("log --ext", "--ext"),
        ("diff --no-index a b", "--no-index"),
        ("diff -pO/etc/passwd", "-O"),
        ("blame --cont=/etc/passwd a", "--cont"),
        ("blame -S file a", "-S"),
        ("grep -nOsh x", "-O"),
        ("grep -f file", "-f"),
        ("cat-file --textconv HEAD:a", "--textconv"),
        ("branch -D main", "-D"),
        ("tag --del v1", "--del"),
        ("log --format=%+G?", "--format"),
        ("show --diff-merges remerge", "--diff-merges"),
        ("-c core.pager=sh log", "`-c`"),
        ("push", "`push`"),
        ("log | head", "`|`"),
        ("log --no-m", "ambiguous"),
        ("log -S ''", "-S needs a value"),
        ("log 'open", "quote"),
        ("", "empty"),
    ] {
        let answer = spelled(typed);
        assert!(answer.starts_with("error: ") && answer.contains(named), "{typed}: {answer}");
    }
}

/// A subcommand, then a mix of its own options, dangerous ones, their abbreviations, values and operands.
fn command_lines() -> impl Strategy<Value = Vec<String>> {
    select(Command::allowed().collect::<Vec<_>>()).prop_flat_map(|(name, own)| {
        let dangerous = ["--output", "--ext-diff", "--textconv", "--no-index", "--contents", "-O", "-f", "--", "-"];
        let option = prop_oneof![8 => select(own), 1 => select(dangerous.to_vec())];
        let ending = prop_oneof![6 => Just(""), 1 => select(vec!["=x", "=", "p", "3", "=--output=x", "é"])];
        let word = prop_oneof![
            4 => (option, prop_oneof![4 => Just(99_usize), 1 => 3..9_usize], ending)
                .prop_map(|(option, length, ending)| format!("{option:.length$}{ending}")),
            1 => "[a-z./:]{1,6}",
        ];
        prop::collection::vec(word, 0..5).prop_map(move |words| [vec![name.to_owned()], words].concat())
    })
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn git_is_only_ever_handed_listed_options_in_a_form_with_one_reading(typed in command_lines()) {
        if let Ok(command) = Command::from_words(&typed) {
            let words = command.words();
            let (_, listed) = Command::allowed().find(|(name, _)| *name == words[0]).unwrap();
            for word in words.iter().take_while(|word| *word != "--").filter(|word| word.starts_with('-')) {
                let name = if word.starts_with("--") { word.split('=').next().unwrap() } else { &word[..2] };
                prop_assert!(listed.contains(&name), "{word} came from {typed:?}");
            }
            prop_assert_eq!(Command::from_words(&words).unwrap().words(), words);
        }
    }

    #[test]
    fn any_text_is_parsed_or_refused_with_a_reason(line in "(log |grep |blame )?[-a-zA-Z0-9='\" \\\\é%]{0,24}") {
        let answer = spelled(&line);
        let is_command = Command::allowed().any(|(name, _)| answer.starts_with(name));
        prop_assert!(is_command || answer.len() > "error: ".len() + 10);
    }
}
