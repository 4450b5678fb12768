//! Holds the command line's definition against the manual, and against what scripts already rely on.
//! What the commands do is tested on the real program, in the repository's tests/clients.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Arg, Command};

const UPDATE: &str = "run this test with UPDATE_GENERATED=1";

fn file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn is_updating() -> bool {
    std::env::var_os("UPDATE_GENERATED").is_some()
}

/// The commands that do something, as opposed to those that only group others.
fn commands() -> Vec<Command> {
    let mut root = belay_cli::definition().disable_help_subcommand(true);
    root.build();
    let members = |command: &Command| match command.has_subcommands() {
        true => command.get_subcommands().cloned().collect(),
        false => vec![command.clone()],
    };
    root.get_subcommands().flat_map(members).collect()
}

fn name(command: &Command) -> &str {
    command.get_bin_name().unwrap()
}

fn spelling(argument: &Arg) -> String {
    let short = argument.get_short().map_or(String::new(), |letter| format!("-{letter}, "));
    let choices: Vec<_> = argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
    let choices = if choices.is_empty() { String::new() } else { format!(" ({})", choices.join(", ")) };
    format!("{short}{argument}{choices}")
}

#[test]
fn the_manual_lists_every_command_as_it_is() {
    const HEADING: &str = "## Reference\n";
    let mut reference = String::from("\n| command | does | options |\n|---|---|---|\n");
    for mut command in commands() {
        let usage = command.render_usage().to_string().replace("Usage: ", "").replace(" [OPTIONS]", "");
        let options =
            command.get_opts().chain(command.get_arguments().filter(|flag| !flag.get_action().takes_values()));
        let options = options.filter(|option| !option.is_global_set() && option.get_id() != "help");
        let options = options.map(|option| format!("`{}`: {}", spelling(option), option.get_help().unwrap()));
        let about = command.get_about().unwrap();
        reference += &format!("| `{usage}` | {about} | {} |\n", options.collect::<Vec<_>>().join("<br>"));
    }
    let path = file("../../../docs/commands.md");
    let manual = fs::read_to_string(&path).unwrap();
    let (prose, written) = manual.split_once(HEADING).unwrap();
    if is_updating() {
        return fs::write(path, [prose, HEADING, &reference].concat()).unwrap();
    }
    assert_eq!(written, reference, "{UPDATE}");
}

#[test]
fn no_command_or_flag_is_removed_or_changed() {
    let mut present = Vec::new();
    for command in commands() {
        let required: Vec<_> =
            command.get_arguments().filter(|one| one.is_required_set()).map(Arg::to_string).collect();
        present.push(format!("{} requires [{}]", name(&command), required.join(" ")));
        for argument in command.get_arguments().filter(|argument| argument.get_id() != "help") {
            present.push(format!("{} {argument}", name(&command)));
            let shorts = argument.get_short().map(|letter| format!("-{letter}"));
            let choices = argument.get_possible_values().into_iter().map(|value| value.get_name().to_owned());
            present
                .extend(shorts.into_iter().chain(choices).map(|more| format!("{} {argument}: {more}", name(&command))));
        }
    }
    let path = file("tests/cli/flags.txt");
    let promised = fs::read_to_string(&path).unwrap();
    let broken: Vec<_> = promised.lines().filter(|line| !present.iter().any(|flag| flag == line)).collect();
    assert!(broken.is_empty(), "people's scripts rely on {broken:#?}");
    if is_updating() {
        return fs::write(path, present.join("\n") + "\n").unwrap();
    }
    assert_eq!(promised.lines().count(), present.len(), "there are new flags: {UPDATE}");
}

#[test]
fn every_command_has_an_example_that_parses() {
    for command in belay_cli::definition().get_subcommands() {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("  ")).collect();
        assert!(!examples.is_empty(), "{} has no example", command.get_name());
        for example in examples {
            let words = shell_words::split(example).unwrap().into_iter().skip_while(|word| word != "belay");
            let parsed =
                belay_cli::definition().try_get_matches_from(words.take_while(|word| word != "<" && word != ">"));
            assert_eq!(parsed.unwrap().subcommand_name(), Some(command.get_name()));
        }
    }
}

#[test]
fn the_help_lists_every_command_once_and_everyday_ones_first() {
    let help = belay_cli::definition().render_help().to_string();
    let (groups, _) = help.split_once("Options:").unwrap();
    let mut listed: Vec<_> = groups.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert_eq!((listed[0], listed[listed.len() - 1]), ("undo", "hook"));
    assert!(groups.contains("Get work back:\n  undo "), "{help}");
    let definition = belay_cli::definition();
    let mut all: Vec<_> = definition.get_subcommands().map(Command::get_name).collect();
    listed.sort_unstable();
    all.sort_unstable();
    assert_eq!(listed, all);
}
