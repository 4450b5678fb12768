//! What programs print, where that is often a path for another program.

use std::path::Path;

use super::Arguments;
use crate::{
    disk::{self, real_path},
    rehearsal::{Printed, Rehearsal, UNKNOWN, text_of},
};

impl Rehearsal<'_> {
    /// For a filter, it gives all that could pass.
    pub(super) fn printed_by(&mut self, program: &str, words: &[String], input: Printed) -> Printed {
        let arguments = Arguments::of(words, if program == "mktemp" { "-p" } else { "" });
        let (operands, first) = (&arguments.operands, arguments.operands.first().copied());
        let one = |line: String| Some(vec![line]);
        match program {
            "echo" => Some(operands.join(" ").lines().map(String::from).collect()),
            "printf" if first?.starts_with("%s") => Some(words[1..].to_vec()),
            "pwd" => one(self.cwd_text()),
            // A name stands for its processes' ids.
            "pgrep" | "pidof" => one((*operands.last()?).into()),
            "whoami" => self.scope.variables.get("USER").cloned(),
            "dirname" => one(first?.trim_end_matches('/').rsplit_once('/').map_or(".", |(folder, _)| folder).into()),
            "basename" => {
                let name = Path::new(first?).file_name()?.to_str()?;
                one(operands.get(1).and_then(|ending| name.strip_suffix(ending)).unwrap_or(name).into())
            }
            "realpath" | "readlink" => one(text_of(&real_path(&self.path(first?)?))),
            "mktemp" => {
                let path = text_of(&self.surroundings.temporary.first()?.join("tmp.XXXXXXXXXX"));
                if arguments.has("-d --directory") {
                    self.make_folder(&path);
                }
                one(path)
            }
            "ls" if !arguments.has("-l -R") => {
                let listing = |word: &&str| match self.path(word).filter(|path| path.is_dir() && !arguments.has("-d")) {
                    Some(folder) => disk::names_in(&folder)
                        .into_iter()
                        .filter(|name| !name.starts_with('.') || arguments.has("-a -A"))
                        .collect(),
                    None => vec![(*word).to_owned()],
                };
                Some(operands.iter().chain(first.is_none().then_some(&".")).flat_map(listing).collect())
            }
            "grep" | "rg" if arguments.has("-l -L --files-with-matches") => {
                let places = operands.iter().skip(1).chain((operands.len() < 2).then_some(&"."));
                Some(
                    places
                        .map(|place| if self.is_folder(place) { format!("{place}/{UNKNOWN}") } else { (*place).into() })
                        .collect(),
                )
            }
            "grep" | "sort" | "uniq" | "head" | "tail" | "tee" => input,
            "cat" if operands.is_empty() => input,
            _ => None,
        }
    }
}
