//! Which changes of the settings let assistants do more.

use std::fmt;

use crate::config::Config;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Widening {
    Command(String),
    Root(String),
    /// A new `include` pattern, or the loss of a negated one.
    Include(String),
    /// The loss of an `exclude` pattern, or a new negated one.
    Exclude(String),
    /// A lower `spare_days`, or a lower `max_spare_mb`: less of what an assistant destroys could come back.
    SpareDays(u64),
    SpareRoom(u64),
    /// Another `backup_to` sends all code and prompts somewhere new, and leaves the old copy to grow stale.
    BackupTo(String),
}

impl fmt::Display for Widening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(command) => write!(f, "allow the command '{command}'"),
            Self::Root(root) => write!(f, "watch every repository under '{root}'"),
            Self::Include(pattern) => write!(f, "record '{}' although it is ignored", pattern.trim_start_matches('!')),
            Self::Exclude(pattern) => write!(f, "stop excluding '{}'", pattern.trim_start_matches('!')),
            Self::SpareDays(0) => {
                f.write_str("keep no spares, so that destroyed secrets and branches cannot come back")
            }
            Self::SpareDays(days) => write!(f, "keep spares for only {}", crate::text::counted(*days, "day")),
            Self::SpareRoom(megabytes) => write!(f, "keep only {megabytes} MB of spares for a repository"),
            Self::BackupTo(folder) if folder.is_empty() => f.write_str("stop keeping a second copy of history"),
            Self::BackupTo(folder) => write!(f, "copy all history and prompts to '{folder}' every hour"),
        }
    }
}

/// The settings that are `wanted`, but for what widens `current` and is to be held back; and the list of those.
pub fn withhold(current: &Config, wanted: &Config, hold: impl Fn(&Widening) -> bool) -> (Config, Vec<Widening>) {
    let mut config = wanted.clone();
    let mut held = Vec::new();
    let mut holds = |widening: Widening| {
        let holding = hold(&widening);
        if holding && !held.contains(&widening) {
            held.push(widening);
        }
        holding
    };
    let (now, next) = (&current.projects, &mut config.projects);
    next.allowed_commands.retain(|new| covers(&now.allowed_commands, new) || !holds(Widening::Command(new.clone())));
    next.project_roots.retain(|new| now.project_roots.contains(new) || !holds(Widening::Root(new.clone())));
    let (now, next) = (&current.history, &mut config.history);
    withhold_patterns(&now.include, &mut next.include, false, |pattern| holds(Widening::Include(pattern.into())));
    withhold_patterns(&now.exclude, &mut next.exclude, true, |pattern| holds(Widening::Exclude(pattern.into())));
    if next.spare_days < now.spare_days && holds(Widening::SpareDays(next.spare_days)) {
        next.spare_days = now.spare_days;
    }
    if next.max_spare_mb < now.max_spare_mb && holds(Widening::SpareRoom(next.max_spare_mb)) {
        next.max_spare_mb = now.max_spare_mb;
    }
    if next.backup_to != now.backup_to && holds(Widening::BackupTo(next.backup_to.clone())) {
        next.backup_to.clone_from(&now.backup_to);
    }
    (config, held)
}

/// A longer prefix of an allowed program allows less, except for git, where it opens the destructive forms.
fn covers(allowed: &[String], command: &str) -> bool {
    let words = |command: &str| shell_words::split(command).unwrap_or_default();
    let new = words(command);
    let is_git = new.first().is_some_and(|program| program.to_lowercase().contains("git"));
    allowed.iter().map(|entry| words(entry)).any(|entry| entry == new || (!is_git && new.starts_with(&entry)))
}

/// In gitignore syntax the last matching pattern decides, so one that opens also widens by moving past one that closes.
fn withhold_patterns(now: &[String], next: &mut Vec<String>, negated_opens: bool, mut holds: impl FnMut(&str) -> bool) {
    let opens = |pattern: &String| pattern.starts_with('!') == negated_opens;
    let last = |list: &[String], pattern: &String| list.iter().rposition(|other| other == pattern);
    next.retain(|new| !opens(new) || now.contains(new) || !holds(new));
    for closing in now.iter().filter(|pattern| !opens(pattern)) {
        let overridden_anew = match last(next, closing) {
            None => true,
            Some(at) => next[at..]
                .iter()
                .any(|later| opens(later) && last(now, later).is_some_and(|was| Some(was) < last(now, closing))),
        };
        if overridden_anew && holds(closing) {
            next.push(closing.clone());
        }
    }
}
