//! One spelling for the several that start the same program: `pytest` for `python3 -m pytest`.

use crate::{
    tools::{is_check_program, is_known_program, operands, valued_options},
    wrappers::{after_options, program_name},
};

pub fn usual_spelling(words: &[String]) -> Vec<String> {
    let Some((first, arguments)) = words.split_first() else { return Vec::new() };
    let mut words = [&[usual_name(first)], arguments].concat();
    let rest = after_options(arguments, valued_options(&words[0]));
    let Some(verb) = rest.first() else { return words };
    let at = words.len() - rest.len();
    match (words[0].as_str(), verb.as_str()) {
        ("python", module) if words[at - 1] == "-m" && is_check_program(module) => drop(words.drain(..at)),
        ("coverage", "run") | ("python", "coverage") => {
            if let Some(option) = rest[..rest.len() - 1].iter().position(|word| word == "-m") {
                words.drain(..=at + option);
            }
        }
        ("npm" | "pnpm" | "cargo", "t") => words[at] = "test".into(),
        ("cargo", "b") => words[at] = "build".into(),
        ("cargo", "c") => words[at] = "check".into(),
        ("npm", "run" | "run-script") if operands(&words).nth(1) == Some("test") => drop(words.remove(at)),
        ("npm", "run-script") => words[at] = "run".into(),
        ("pnpm" | "yarn" | "vitest", "run") => drop(words.remove(at)),
        ("pnpm" | "yarn", program) if at == 1 && is_check_program(program) => drop(words.remove(0)),
        ("sh" | "bash" | "zsh", script) if at == 1 => drop(words.splice(..2, [as_path(script)])),
        _ => {}
    }
    words
}

fn usual_name(word: &str) -> String {
    let name = program_name(word);
    match name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.') {
        "python" | "py" => "python".into(),
        "py.test" => "pytest".into(),
        _ if is_known_program(&name) => name,
        _ if word.contains('/') => as_path(word),
        _ => word.into(),
    }
}

fn as_path(script: &str) -> String {
    if script.starts_with(['/', '.', '~', '$']) { script.into() } else { format!("./{script}") }
}
