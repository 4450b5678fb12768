//! A project's own commits as data: which there are, and what each one says and changed.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use belay_history::RepoPath;
use belay_system::{Captured, Ending, GitFailure, GitJob, Stop};
use bstr::ByteSlice;

use super::READING;
use crate::error::Result;
use crate::program::Git;
use crate::project::Project;

/// What one run may print, and so the most that is known of one commit. A larger one is an import, or generated.
const MOST_BYTES: usize = 1_000_000;
/// A larger file counts as binary, so git need not hold it in memory.
const LARGE_FILES: (&str, &str) = ("core.bigFileThreshold", "512k");
/// No message holds a NUL, and no line of a patch starts with one.
const LOG: &str = "log --no-walk=unsorted --stdin --format=%x00%H%n%ct%n%an%n%B%x00 --encoding=UTF-8 --no-notes \
                   --root --relative --no-renames --no-abbrev --no-ext-diff --no-textconv";

#[derive(Debug, Clone, Default)]
pub struct LoggedCommit {
    pub id: String,
    /// When it was committed, in seconds since 1970.
    pub seconds: i64,
    pub author: String,
    pub message: String,
    /// Those inside the watched folder, hidden ones too. A rename is a deletion and an addition.
    pub files: Vec<LoggedFile>,
}

#[derive(Debug, Clone)]
pub struct LoggedFile {
    pub path: RepoPath,
    /// The ids of its old and its new content; zeros where there is none.
    pub blobs: [String; 2],
    /// Lines, each with its ending.
    pub added: String,
    pub removed: String,
}

/// Reads the commits of one watched folder, all within one time limit.
pub struct ProjectLog {
    job: GitJob,
    project: Project,
}

impl Git {
    /// The commits at `HEAD` and at each local branch. A plain folder has none.
    pub fn tips(&self, root: &Path, limit: Duration, stop: &Stop) -> Result<Vec<String>> {
        let job = self.job(root, limit).stop_on(stop).runs_no_programs().env("LC_ALL", "C");
        let job = job.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        let mut tips = match job.output(&["show-ref", "--head", "--heads", "--hash"]) {
            Err(GitFailure::Failed { output, .. }) if output.contains("not a git repository") => Vec::new(),
            listing => ids_in(&listing?),
        };
        tips.sort();
        tips.dedup();
        Ok(tips)
    }

    pub fn log(&self, root: &Path, limit: Duration, stop: &Stop) -> Result<ProjectLog> {
        let project = Project::open(self, root, limit)?;
        let job = project.inert()?.config(READING.iter().copied().chain([LARGE_FILES])).stop_on(stop);
        Ok(ProjectLog { job, project })
    }
}

fn ids_in(listing: &[u8]) -> Vec<String> {
    listing.to_str_lossy().lines().map(String::from).collect()
}

impl ProjectLog {
    /// The ids of the newest commits that `tips` lead to, newest first. Merges are left out, and so are the commits of
    /// a larger repository that changed nothing in the watched folder.
    pub fn newest(&self, tips: &[String], most: usize) -> Result<Vec<String>> {
        let count = format!("--max-count={most}");
        let mut args = vec!["rev-list", "--no-merges", &count, "--stdin"];
        if !self.project.prefix.is_empty() {
            args.extend(["--", "."]);
        }
        Ok(ids_in(&self.job.feed(&args, (tips.join("\n") + "\n").as_bytes())?))
    }

    /// As many of these commits as one run has room for, from the first on, and at least one.
    pub fn read(&self, ids: &[String]) -> Result<Vec<LoggedCommit>> {
        let input = ids.join("\n") + "\n";
        let run = |detail: &[&str]| {
            let args: Vec<_> = LOG.split(' ').chain(detail.iter().copied()).collect();
            self.job.capture(&args, input.as_bytes(), MOST_BYTES)
        };
        // A partial clone lacks old files, and perhaps old folders. Nothing is fetched, so it gives what it has.
        let mut captured = run(&["--raw", "--patch", "--unified=0"]);
        for detail in ["--raw", "--no-patch"] {
            if matches!(captured, Err(GitFailure::Failed { .. })) {
                captured = run(&[detail]);
            }
        }
        let Captured { ending, stdout, .. } = captured?;
        let is_cut = ending == Ending::Overflowed;
        let mut commits = parse(if is_cut { &stdout[..stdout.rfind("\n").unwrap_or(0)] } else { &stdout });
        if is_cut && commits.len() > 1 {
            commits.pop();
        }
        Ok(commits)
    }
}

fn parse(mut output: &[u8]) -> Vec<LoggedCommit> {
    let mut commits = Vec::new();
    while let Some(record) = output.strip_prefix(b"\0") {
        let (heading, rest) = record.split_once_str("\0").unwrap_or((record, &[]));
        let (diff, next) = rest.split_at(rest.find("\n\0").map_or(rest.len(), |end| end + 1));
        let heading = heading.to_str_lossy();
        let mut fields = heading.splitn(4, '\n');
        let [id, seconds, author, message] = [(); 4].map(|()| fields.next().unwrap_or_default().trim().to_owned());
        commits.push(LoggedCommit {
            id,
            seconds: seconds.parse().unwrap_or(0),
            author,
            message,
            files: files_in(diff),
        });
        output = next;
    }
    commits
}

/// A diff lists its files, and then has a patch for each. Lines count only for a file that was listed by the same name.
fn files_in(diff: &[u8]) -> Vec<LoggedFile> {
    let (mut files, mut places) = (Vec::<LoggedFile>::new(), HashMap::new());
    let (mut patched, mut is_in_hunk) = (None::<usize>, false);
    for line in diff.lines() {
        if let Some((facts, name)) = line.strip_prefix(b":").and_then(|line| line.split_once_str("\t")) {
            let Ok(path) = RepoPath::new(unquoted(name)) else { continue };
            let blobs = [2, 3].map(|at| facts.fields().nth(at).unwrap_or_default().to_str_lossy().into_owned());
            places.insert([b"a/", path.as_bytes()].concat(), files.len());
            files.push(LoggedFile { path, blobs, added: String::new(), removed: String::new() });
        } else if let Some(names) = line.strip_prefix(b"diff --git ") {
            // Without renames, the two names are equally long.
            (patched, is_in_hunk) = (places.get(&unquoted(&names[..names.len() / 2])).copied(), false);
        } else if line.starts_with(b"@@") {
            is_in_hunk = true;
        } else if let (true, Some(at), [sign @ (b'+' | b'-'), text @ ..]) = (is_in_hunk, patched, line) {
            let lines = if *sign == b'+' { &mut files[at].added } else { &mut files[at].removed };
            lines.push_str(&text.to_str_lossy());
            lines.push('\n');
        }
    }
    files
}

/// Git puts an unusual name in quotes, with the escapes of C.
fn unquoted(name: &[u8]) -> Vec<u8> {
    let [b'"', inner @ .., b'"'] = name else { return name.to_vec() };
    let (mut plain, mut rest) = (Vec::new(), inner);
    loop {
        let (byte, length) = match *rest {
            [] => return plain,
            [b'\\', high @ b'0'..=b'3', middle, low, ..] => (((high & 7) << 6) | ((middle & 7) << 3) | (low & 7), 4),
            [b'\\', letter, ..] => (b"abtnvfr".find_byte(letter).map_or(letter, |at| 7 + at as u8), 2),
            [byte, ..] => (byte, 1),
        };
        plain.push(byte);
        rest = &rest[length..];
    }
}
