//! Programs that are written out in the command, as with `python -c`. Only a deletion of a path in quotes is seen.

use super::Arguments;
use crate::rehearsal::{Printed, Rehearsal, text_of};

const DELETIONS: [&str; 8] =
    ["rmtree(", "os.remove(", "os.unlink(", "rmSync(", "rmdirSync(", "unlinkSync(", "fs.rm(", "rm_rf("];

impl Rehearsal<'_> {
    pub(super) fn script(&mut self, program: &str, words: &[String], input: Printed) {
        let given = Arguments::of(words, "-c -e --eval").value("-c -e --eval").map(String::from);
        let Some(code) = given.or(input.map(|lines| lines.join("\n"))) else { return };
        let home = text_of(&self.surroundings.user_home);
        for argument in DELETIONS.iter().flat_map(|call| code.split(call).skip(1)) {
            let in_home = argument.strip_prefix("os.path.expanduser(");
            let argument = in_home.unwrap_or(argument);
            let Some(quote) = argument.chars().next().filter(|first| matches!(first, '"' | '\'')) else { continue };
            match argument[1..].split_once(quote).filter(|(_, after)| after.starts_with([')', ','])) {
                Some((path, _)) if in_home.is_some() => self.delete(program, &path.replacen('~', &home, 1), true),
                Some((path, _)) => self.delete(program, path, true),
                None => {}
            }
        }
    }
}
