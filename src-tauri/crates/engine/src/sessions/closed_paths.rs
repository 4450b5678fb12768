//! Keeps secret and excluded files out of the stored output of commands.
//!
//! What `cat .env` or `diff .env .env.example` prints is the file, which no pattern can be trusted to mask.

use belay_history::Hidden;

pub struct ClosedPaths<'a> {
    pub hidden: &'a Hidden,
    pub root: &'a str,
    /// Where the command ran, from the root.
    pub folder: &'a str,
}

impl ClosedPaths<'_> {
    pub fn are_named_in(&self, line: &str) -> bool {
        let line = line.replace(self.root, ".");
        line.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=:".contains(c)).any(|word| self.has(word))
    }

    /// Without the lines that a search through many files found in them, as in `.env:3:KEY=1`.
    pub fn without_their_lines(&self, output: &str) -> String {
        let is_theirs = |line: &str| {
            let path = line.split_once(':').map(|(path, _)| path).filter(|path| path.contains(['.', '/']));
            path.is_some_and(|path| !path.contains(' ') && self.has(path.trim_start_matches(self.root)))
        };
        output.split_inclusive('\n').filter(|line| !is_theirs(line)).collect()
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
