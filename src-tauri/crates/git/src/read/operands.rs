//! Finds out what each operand names, by asking git, and refuses those that lead to a hidden file.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::parse::NOT;
use super::table::Subcommand;
use super::{NOW, Read, Source};
use crate::error::{GitError, Result, refuse};
use crate::partial::not_fetched;
use crate::program::LISTING_BYTES;

/// Git knows this tree in every SHA-1 repository, stored or not.
pub(super) const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
/// Shorter runs of hexadecimal digits are too often words, such as `added` and `facade`.
const SHORTEST_ID: usize = 7;
const TREE_OF: &str = "^{tree}";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A commit, a tag of one, or a range.
    Commits,
    /// A folder, with its path: empty, or ending in `/`.
    Tree(String),
    Blob,
}

#[derive(Clone, Debug)]
pub(super) struct Revision {
    pub word: String,
    pub kind: Kind,
}

#[derive(Default)]
pub(super) struct Operands {
    pub revisions: Vec<Revision>,
    pub paths: Vec<String>,
}

/// The id and the type of each name that git knows.
type Objects = HashMap<String, (String, String)>;

impl Read<'_> {
    pub(super) fn operands(&self, typed: &[String]) -> Result<Operands> {
        let words = typed.iter().map(|word| self.respell(word)).collect::<Result<Vec<_>>>()?;
        let objects = self.look_up(&words, typed)?;
        let mut operands = Operands::default();
        for (word, typed) in words.into_iter().zip(typed) {
            let kind = if operands.paths.is_empty() { self.kind(&word, &objects)? } else { None };
            match kind {
                Some(kind) => operands.revisions.push(Revision { word, kind }),
                None if self.command.paths.is_none() && self.is_path(typed, &operands, &objects) => {
                    operands.paths.push(typed.clone());
                }
                None => return self.unknown(typed, &word, &objects),
            }
        }
        operands.paths.extend(self.command.paths.iter().flatten().cloned());
        operands.paths.iter().try_for_each(|path| self.check_pathspec(path))?;
        Ok(operands)
    }

    /// Replaces the names that only Belay knows, and makes the path in `REV:path` relative to the watched folder.
    fn respell(&self, word: &str) -> Result<String> {
        if word.is_empty() || word.contains(['\n', '\r']) {
            return refuse(format!("the operand {word:?} is neither a revision nor a path"));
        }
        let (revision, path) = split_path(word);
        let mut spelled = String::new();
        for side in revision.split_inclusive("..") {
            let name = side.trim_start_matches(['^', '.']);
            let (id, rest) = name.split_at(name.find(['~', '^']).unwrap_or(name.trim_end_matches('.').len()));
            let is_id = id.len() >= SHORTEST_ID && id.bytes().all(|byte| byte.is_ascii_hexdigit());
            let is_id = is_id || id.starts_with("session-") || id.contains("@{");
            let present = match self.reader.source {
                Source::History { ids, .. } if is_id => ids(id).map_err(GitError::Refused)?,
                _ => None,
            };
            spelled.extend([&side[..side.len() - name.len()], present.as_deref().unwrap_or(id), rest]);
        }
        Ok(match path {
            Some(path) if self.on_history() => format!("{spelled}:{}", path.trim_start_matches("./")),
            Some(path) if !self.prefix().is_empty() => format!("{spelled}:./{path}"),
            Some(path) => format!("{spelled}:{path}"),
            None => spelled,
        })
    }

    /// Asks about every reading of every operand, in one run of git.
    fn look_up(&self, words: &[String], typed: &[String]) -> Result<Objects> {
        let mut names = Vec::new();
        for name in words.iter().filter(|word| *word != NOT).flat_map(|word| readings(word).concat()) {
            let (revision, path) = split_path(&name);
            // Git gives up on the whole batch over a path that leaves the repository.
            if let Some(path) = path.filter(|path| path.split(['/', '\\']).any(|part| part == "..")) {
                self.check_path(path, false)?;
            }
            names.extend([peeled(revision), name]);
        }
        if self.on_history() {
            let inside = typed.iter().filter(|word| !word.starts_with("../"));
            names.extend(inside.flat_map(|word| places(word)));
        }
        if names.is_empty() {
            return Ok(Objects::new());
        }
        let batch = ["cat-file", "--batch-check=%(objectname) %(objecttype)"];
        let answers = self.job.feed(&batch, (names.join("\n") + "\n").as_bytes());
        let answers = answers.map_err(|error| match error.into() {
            GitError::Failed { output, .. } => GitError::Failed { subcommand: self.command.name.into(), output },
            other => other,
        })?;
        let known = names.into_iter().zip(answers.lines()).filter_map(|(name, answer)| {
            let (id, kind) = answer.to_str().ok()?.rsplit_once(' ')?;
            matches!(kind, "commit" | "tag" | "tree" | "blob").then(|| (name, (id.to_owned(), kind.to_owned())))
        });
        Ok(known.collect())
    }

    /// What `word` names, if it is a revision. Where git could read it in several ways, all of them must be open.
    fn kind(&self, word: &str, objects: &Objects) -> Result<Option<Kind>> {
        if word == NOT {
            return Ok(Some(Kind::Commits));
        }
        let mut kinds = Vec::new();
        for names in readings(word).iter().filter(|names| names.iter().all(|name| objects.contains_key(name))) {
            for name in names {
                let kind = self.open(name, objects)?;
                if kind != Kind::Commits && name != word {
                    return refuse(format!("{word} is not a range of commits; give the two sides as two operands"));
                }
                kinds.push(kind);
            }
        }
        Ok(kinds.into_iter().next())
    }

    /// Checks the object called `name`, which exists.
    fn open(&self, name: &str, objects: &Objects) -> Result<Kind> {
        let (revision, path) = split_path(name);
        if path.is_some_and(ends_like_a_description) {
            return refuse(format!("git could take {name} for an object id; use `log -p -- PATH` to see that file"));
        }
        let base = objects.get(&peeled(revision));
        let is_blob = if path.is_some() { objects.get(name) } else { base }.is_some_and(|(_, kind)| kind == "blob");
        let folder = match base {
            Some((_, kind)) if kind == "commit" && path.is_none() && !name.ends_with(TREE_OF) => {
                return Ok(Kind::Commits);
            }
            Some(_) if path.is_none() && !self.prefix().is_empty() && name.ends_with(TREE_OF) => {
                return refuse(format!("{name} holds more than the watched folder; write REVISION: for that"));
            }
            None if revision.starts_with(":/") => return Ok(Kind::Commits),
            Some((id, kind)) if kind != "commit" && id != EMPTY_TREE => self.path_of(id, name)?,
            _ => String::new(),
        };
        let parts = folder.split('/').chain(path.unwrap_or_default().split('/'));
        let path = parts.filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
        self.check_path(&path, !is_blob)?;
        Ok(match (is_blob, path.is_empty()) {
            (true, _) => Kind::Blob,
            (false, true) => Kind::Tree(path),
            (false, false) => Kind::Tree(path + "/"),
        })
    }

    /// Where the file or folder with this id lies, in the newest commit that has it.
    ///
    /// An object that no commit leads to has no name to judge it by, and may be a secret that was once staged.
    fn path_of(&self, id: &str, name: &str) -> Result<String> {
        if self.reader.hidden.is_none() {
            return Ok(String::new());
        }
        let listing = self.job.capture(&["rev-list", "--all", "--objects"], b"", LISTING_BYTES)?.stdout;
        let whole_lines = listing.lines_with_terminator().filter_map(|line| line.strip_suffix(b"\n"));
        let path = whole_lines.filter_map(|line| line.strip_prefix(id.as_bytes())?.strip_prefix(b" ")).next();
        match path.filter(|_| self.prefix().is_empty()).map(|path| path.to_str_lossy()) {
            Some(path) if !path.is_empty() || self.job.line(&["cat-file", "-t", id])? == "tree" => Ok(path.into()),
            _ => refuse(format!("Belay cannot tell which path {name} belongs to; name it as REVISION:path")),
        }
    }

    /// Git's rule for an operand before `--`: a path must exist or have a wildcard, so that a typo is an error.
    fn is_path(&self, word: &str, earlier: &Operands, objects: &Objects) -> bool {
        let exists = match &self.project {
            Some(project) => project.root.join(word).symlink_metadata().is_ok(),
            None => word == "." || places(word).iter().any(|name| objects.contains_key(name)),
        };
        let is_last = self.command.operands.last().is_some_and(|last| last == word);
        let needs_no_dashes = match self.command.subcommand {
            Subcommand::Blame => is_last && earlier.paths.is_empty(),
            Subcommand::LsTree => !earlier.revisions.is_empty(),
            _ => false,
        };
        let has_magic = [":!", ":^", ":("].iter().any(|magic| word.starts_with(magic));
        // Leaving the repository is refused for what it is, whether or not anything is there.
        let leaves = word.starts_with('/') || word.split('/').any(|part| part == "..");
        exists || needs_no_dashes || has_magic || leaves || (word.contains(['*', '?']) && !word.contains(':'))
    }

    /// Whether `REV:path` is missing only because a partial clone lacks the file, or the folders that would list it.
    fn is_unfetched(&self, word: &str) -> Result<bool> {
        if !self.project.as_ref().is_some_and(|project| project.is_partial_clone()) {
            return Ok(false);
        }
        let is_listed = !self.job.line(&["rev-parse", "-q", "--verify", "--end-of-options", word])?.is_empty();
        Ok(is_listed || self.job.output(&["ls-tree", "-r", "-d", "--end-of-options", split_path(word).0]).is_err())
    }

    fn unknown<T>(&self, typed: &str, word: &str, objects: &Objects) -> Result<T> {
        let (revision, path) = split_path(typed);
        self.check_path(path.unwrap_or(typed), false)?;
        if let Some(path) = path.filter(|_| objects.contains_key(&peeled(split_path(word).0))) {
            if self.is_unfetched(word)? {
                return Err(not_fetched());
            }
            return refuse(format!("{path} does not exist in {revision}; `ls-tree -r {revision}` lists what does"));
        }
        let mut advice = "`log --oneline` lists revisions, and a path that no longer exists goes after `--`".to_owned();
        if self.on_history() && revision.starts_with("HEAD") {
            let length = self.job.line(&["rev-list", "--count", "--first-parent", "HEAD"])?;
            advice = format!("the main line has {length} commit(s), and `log --all` shows every save");
        }
        refuse(format!("{typed} is not a known revision or path; {advice}"))
    }
}

/// The ways in which git may read an operand. Each is a list of names that must all exist.
fn readings(word: &str) -> Vec<Vec<String>> {
    let mut readings = vec![vec![word.to_owned()]];
    if let Some((left, right)) = word.split_once("..").filter(|_| word != "..") {
        let sides = [left, right.strip_prefix('.').unwrap_or(right)];
        readings.push(sides.map(|side| if side.is_empty() { "HEAD" } else { side }.to_owned()).into());
    }
    let parents_of = word.strip_suffix("^!").or(word.strip_suffix("^@")).or(word.split_once("^-").map(|(it, _)| it));
    let bare = parents_of.unwrap_or(word);
    let bare = bare.strip_prefix('^').unwrap_or(bare);
    if bare != word {
        readings.push(vec![bare.to_owned()]);
    }
    readings
}

/// Splits `REV:path`, `:path` and `:STAGE:path` where git does. A `:` inside braces belongs to the revision.
fn split_path(name: &str) -> (&str, Option<&str>) {
    let mut depth = 0_usize;
    let colon = match name.as_bytes() {
        [b':', b'/', ..] => None,
        [b':', b'0'..=b'3', b':', ..] => Some(2),
        bytes => bytes.iter().position(|byte| {
            match byte {
                b'{' => depth += 1,
                b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            *byte == b':' && depth == 0
        }),
    };
    colon.map_or((name, None), |at| (&name[..at], Some(&name[at + 1..])))
}

/// Git 2.47 reads any name that ends in `-gID` as the output of `git describe`, and gives the object ID.
fn ends_like_a_description(path: &str) -> bool {
    path.split("-g").skip(1).any(|rest| {
        let (id, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_hexdigit).count());
        id.len() >= 4 && (rest.is_empty() || rest.starts_with(['^', '~']))
    })
}

/// The name of what a revision stands for, past any tags. A commit's tree is judged by the commit.
fn peeled(revision: &str) -> String {
    if revision.starts_with(':') { String::new() } else { format!("{}^{{}}", revision.trim_end_matches(TREE_OF)) }
}

/// The names under which a path would exist in a history.
fn places(path: &str) -> [String; 2] {
    [NOW, "HEAD"].map(|revision| format!("{revision}:{}", path.trim_start_matches("./")))
}
