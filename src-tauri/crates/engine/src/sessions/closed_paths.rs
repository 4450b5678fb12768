//! Keeps secret and excluded files out of the stored output of commands.
//!
//! What `cat .env` or `diff .env .env.example` prints is the file, which no pattern can be trusted to mask.

use belay_history::Hidden;

/// The path at the start of a line ends at one of its first so many colons and hyphens.
const MOST_SIGNS: usize = 12;

pub struct ClosedPaths<'a> {
    pub hidden: &'a Hidden,
    pub root: &'a str,
    /// Where the command ran, from the root.
    pub folder: &'a str,
}

impl ClosedPaths<'_> {
    /// What may be kept of a command's `output`.
    pub fn open_part(&self, line: &str, output: &str) -> String {
        let line = line.replace(self.root, ".");
        if line.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=:".contains(c)).any(|word| self.has(word)) {
            return String::new();
        }
        output.split_inclusive('\n').filter(|line| !self.is_found_in_one(line)).collect()
    }

    /// A search through many files prints a match as `.env:3:KEY=1`, and its neighbours as `.env-4-OTHER=2`.
    fn is_found_in_one(&self, line: &str) -> bool {
        let start = line.trim_start_matches(self.root).split([' ', '=']).next().unwrap_or_default();
        let mut paths = start.match_indices([':', '-']).take(MOST_SIGNS).map(|(at, _)| &start[..at]);
        paths.any(|path| path.contains(['.', '/']) && self.has(path))
    }

    /// A word may start at the root or at the folder, and a pattern such as `.env*` stands for its plainest match.
    fn has(&self, word: &str) -> bool {
        let word = word.replace(['*', '?'], "");
        [word.clone(), format!("{}/{word}", self.folder)].iter().any(|path| {
            let mut parts = Vec::new();
            for part in path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
                if part == ".." { _ = parts.pop() } else { parts.push(part) }
            }
            let is_closed = |is_dir| self.hidden.reason(parts.join("/").as_bytes(), is_dir).is_some();
            !parts.is_empty() && (is_closed(false) || is_closed(true))
        })
    }
}
