//! Keeps hidden files out of what a command reaches by itself: a whole diff, a search, a status.
//!
//! What is hidden is a rule, not a list that git could be given. So git first answers with file names alone; those
//! that are hidden are excluded by name, and it is asked again until none is left. Only then does the real command
//! count.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::{panic, thread};

use bstr::{BString, ByteSlice, ByteVec};

use super::table::{Role, Subcommand};
use super::{Call, Output, Read};
use crate::error::{Result, refuse};
use crate::program::records;

/// How far back a log with diffs goes unless told otherwise. Looking through a long history for hidden files would
/// take far longer than printing the little of it that fits in an answer.
const MOST_COMMITS: usize = 500;
/// Each round can uncover more, as when `-S x -1` moves on to the next match.
const MOST_ROUNDS: usize = 32;
const COMMIT_MARK: &str = ":commit";

impl Read<'_> {
    /// Runs `call`, a log, show, diff, grep or status, as if hidden files did not exist.
    pub(super) fn run_concealed(&self, mut call: Call, mut probe: Call) -> Result<Output> {
        let is_capped = self.command.subcommand == Subcommand::Log && !self.command.has(&["-n", "--max-count"]);
        if is_capped {
            for call in [&mut call, &mut probe] {
                call.options.push(format!("--max-count={MOST_COMMITS}"));
            }
        }
        let mut excluded = BTreeSet::new();
        for _ in 0..MOST_ROUNDS {
            let args = self.without(&call, &excluded)?;
            let (listing, early) = self.probe(&self.without(&probe, &excluded)?, &args)?;
            let names: Vec<_> = records(&listing).map(|name| name.strip_prefix(b"\n").unwrap_or(name)).collect();
            if self.exclude_hidden(names.iter().flat_map(|name| self.paths_in(name, &call)), &mut excluded) {
                continue;
            }
            let mut output = early.unwrap_or_else(|| self.run(&args))?;
            // A save between the two runs can bring in a file that the listing lacks.
            let patched = patched_paths(&output.stdout);
            if self.exclude_hidden(patched.iter().flat_map(|path| self.relative(path)), &mut excluded) {
                continue;
            }
            if is_capped && names.iter().filter(|name| **name == COMMIT_MARK.as_bytes()).count() >= MOST_COMMITS {
                output
                    .notes
                    .push(format!("Only the newest {MOST_COMMITS} commits were read; use --skip or -n for more."));
            }
            // After a search, even this note would tell that a secret matched.
            if !excluded.is_empty() && !self.command.has_role(Role::Searches) {
                output.notes.push("Secrets and excluded files are left out.".into());
            }
            if probe.options.iter().any(|option| option == "--raw") {
                let files: BTreeSet<_> = names.iter().filter(|name| !name.starts_with(b":")).collect();
                output.files = files.into_iter().map(|name| name.to_str_lossy().into_owned()).collect();
            }
            return Ok(output);
        }
        refuse("this reaches too many secrets or excluded files; narrow it with `-- PATH`")
    }

    /// Lists the names. A history seldom holds a hidden file, and nothing in it leads outside, so there the real command
    /// runs meanwhile, and its answer is kept for the case that the listing is clean.
    fn probe(&self, probe: &[OsString], real: &[OsString]) -> Result<(Vec<u8>, Option<Result<Output>>)> {
        // `-L` has no form that lists names. Its file was checked, and so will its patch be.
        if self.command.has(&["-L"]) && self.command.subcommand != Subcommand::Grep {
            return Ok((Vec::new(), None));
        }
        let job = &self.job;
        if !self.on_history() {
            return Ok((job.output(probe)?, None));
        }
        thread::scope(|scope| {
            let listing = scope.spawn(|| job.output(probe));
            let early = self.run(real);
            Ok((listing.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?, Some(early)))
        })
    }

    /// The options that make a log, show or diff print only the names of the files that it would cover.
    pub(super) fn names_only(&self, probe: Call) -> Call {
        let probe = probe.with(&["--raw", "-z"]);
        match self.command.subcommand {
            Subcommand::Log | Subcommand::Show => {
                // A graph changes the order of commits, and with it which ones a limit keeps.
                let ordered = self.command.has(&["--date-order", "--author-date-order"]);
                let order: &[&str] = if self.command.has(&["--graph"]) && !ordered { &["--topo-order"] } else { &[] };
                let merges: &[&str] = if self.command.has(&["-c", "--cc"]) { &["-c"] } else { &[] };
                probe.with(order).with(merges).with(&[&format!("--format=tformat:{COMMIT_MARK}")])
            }
            _ => probe,
        }
    }

    /// The paths, relative to the watched folder, that one record of a listing may stand for.
    fn paths_in<'a>(&self, record: &'a [u8], call: &Call) -> Vec<&'a [u8]> {
        let after_label = match self.command.subcommand {
            Subcommand::Grep => call.revisions.iter().find_map(|revision| {
                let rest = record.strip_prefix(revision.as_bytes())?;
                if revision.ends_with([':', '/']) { Some(rest) } else { rest.strip_prefix(b":") }
            }),
            Subcommand::Status if !self.on_history() => record.get(3..).filter(|_| record[2] == b' '),
            _ => None,
        };
        self.relative(after_label.unwrap_or(record)).collect()
    }

    /// Git prints some paths from the top of the repository, and some from the watched folder.
    fn relative<'a>(&self, path: &'a [u8]) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        [path].into_iter().chain(path.strip_prefix(self.prefix()))
    }

    /// Adds the hidden ones among `paths`, or the hidden folders that hold them. Says whether any was new.
    fn exclude_hidden<'a>(&self, paths: impl Iterator<Item = &'a [u8]>, excluded: &mut BTreeSet<BString>) -> bool {
        let reads_disk = self.command.subcommand == Subcommand::Grep;
        let before = excluded.len();
        for path in paths.filter(|path| self.is_hidden(path, false) || (reads_disk && self.is_behind_link(path))) {
            let folder = path.find_iter("/").map(|end| &path[..end]).find(|folder| self.is_hidden(folder, true));
            excluded.insert(folder.unwrap_or(path).into());
        }
        excluded.len() > before
    }

    fn without(&self, call: &Call, excluded: &BTreeSet<BString>) -> Result<Vec<OsString>> {
        let is_log = matches!(self.command.subcommand, Subcommand::Log | Subcommand::Show);
        let mut call = call.clone();
        if is_log && !excluded.is_empty() {
            if self.command.has(&["--follow", "-L"]) {
                return refuse("this file's past leads to one that is closed to assistants; use `log -p -- PATH`");
            }
            if call.paths.is_empty() {
                // Given paths, git drops the commits that do not touch them, such as a checkpoint that changes nothing.
                call = call.with(&["--full-history", "--sparse"]);
            }
        }
        let exclusions = excluded.iter().map(|path| [b":(exclude,literal)", &path[..]].concat());
        Ok(call.args().into_iter().chain(exclusions.map(|path| path.to_os_str_lossy().into_owned())).collect())
    }
}

/// Every path that a patch's `diff --git` lines may name. Too many do no harm.
fn patched_paths(patch: &[u8]) -> Vec<Vec<u8>> {
    let headers =
        patch.lines().filter_map(|line| line.trim_start_with(|c| "| ".contains(c)).strip_prefix(b"diff --git "));
    let sides = headers.flat_map(|header| {
        let mut header = header.replace("\"", "");
        header.insert_char(0, ' ');
        header.replace(" b/", " a/").split_str(" a/").map(<[u8]>::to_vec).collect::<Vec<_>>()
    });
    sides.collect()
}
