//! Commands by which an assistant would take Belay's protection away.

use belay_shell::wrappers::has_any;

use super::Arguments;
use crate::rehearsal::{Rehearsal, UNKNOWN};

impl Rehearsal<'_> {
    pub(super) fn belay(&mut self, words: &[String]) {
        let arguments = Arguments::of(words, "--home --guard --mode --tools --repo");
        let sets_guard = arguments.value("--guard").is_some_and(|level| level != "all");
        self.harm(match arguments.operands[..] {
            _ if arguments.has("-h --help") => return,
            ["approve", ..] => "Approves a request in your place.",
            ["client" | "connect", ..] if sets_guard => "Sets Belay's guard, and may lower it.",
            ["client", ..] if arguments.value("--mode") == Some("chat") => "Lets a client write without your approval.",
            ["disconnect", ..] | ["client", "remove", ..] => "Takes an assistant off Belay, with its guard.",
            ["pause", ..] => "Stops Belay's recording.",
            ["remove", ..] => "Takes a repository out of Belay.",
            ["relink", ..] => "Has Belay record another folder in a repository's place.",
            ["backup", ..] => "Copies all of Belay's history and prompts to another folder.",
            ["purge" | "forget", ..] => "Erases part of Belay's history.",
            [verb, ..] if verb.contains(UNKNOWN) => "Tells Belay to do something that cannot be worked out.",
            _ => return,
        });
    }

    /// `pkill` and the like.
    pub fn stopping(&mut self, program: &str, words: &[String]) {
        let names_belay = |word: &String| {
            let name = word.split(['.', ' ']).next().unwrap_or_default().trim_end_matches('*');
            name.eq_ignore_ascii_case("belay") || name.eq_ignore_ascii_case("belay-app")
        };
        let stops = !program.ends_with("ctl") || has_any(words, "stop kill disable mask unload bootout");
        if stops && words.iter().any(names_belay) {
            self.harm("Stops Belay, and its guard with it.");
        }
    }
}
