//! Follows a line that Belay did not see written back through the project's own commits.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    ops::Range,
    rc::Rc,
    time::Duration,
};

use belay_git::{Blamed, GitError, Origins};
use belay_history::{BlobId, RepoPath};

use super::{
    lines::Text,
    past::{Memo, Past},
};
use crate::{Error, Result};

/// Most clients abandon a call after 60 s, and `git blame` can take minutes in a very long history.
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// How many commits that only reformatted a line are looked past.
const MOST_REFORMATS: usize = 8;

pub struct Committed {
    pub blamed: Blamed,
    pub body: String,
    /// The file before that commit, and the lines of it that were replaced.
    pub before: Option<(Rc<Text>, Range<usize>)>,
    /// Newest first.
    pub reformats: Vec<Blamed>,
    /// It is the oldest commit of a shallow clone, and may have had the line from an older one.
    pub may_be_older: bool,
}

pub struct Commits<'a> {
    past: &'a Past<'a>,
    /// How many lines one run of git is asked about, since the next ones will be wanted too.
    span: usize,
    /// None in a plain folder.
    origins: OnceCell<Result<Option<Origins>>>,
    texts: Memo<(String, RepoPath), Option<Rc<Text>>>,
    bodies: Memo<String, String>,
    is_shallow: Memo<(), bool>,
    blamed: RefCell<HashMap<(String, RepoPath, usize), Blamed>>,
}

fn failed(error: GitError) -> Error {
    Error::caused_by(&error)
}

impl<'a> Commits<'a> {
    pub fn new(past: &'a Past<'a>, span: usize) -> Self {
        let (texts, bodies, is_shallow, blamed) = Default::default();
        Self { past, span, origins: OnceCell::new(), texts, bodies, is_shallow, blamed }
    }

    /// The commit that brought a line of `text`, if the file has it in the commit `start`, or else in `HEAD`.
    pub fn origin(&self, start: Option<&str>, path: &RepoPath, text: &Text, index: usize) -> Result<Option<Committed>> {
        let open = || match self.past.reads.git.origins(&self.past.repo.root, TIME_LIMIT) {
            Err(GitError::Refused(_)) => Ok(None),
            origins => origins.map(Some).map_err(failed),
        };
        let Some(origins) = self.origins.get_or_init(open).as_ref().map_err(Error::clone)? else { return Ok(None) };
        for commit in start.filter(|id| id.bytes().all(|it| it.is_ascii_hexdigit())).into_iter().chain(["HEAD"]) {
            let Some(committed) = self.text(origins, commit, path)? else { continue };
            let reformatted = || Some(longest(&committed, text.reformatted_from(index, &committed)?));
            if let Some(index) = text.same_in(index, &committed).or_else(reformatted) {
                let blamed = self.blame(origins, commit, path, &committed, index)?;
                return self.past_reformats(origins, blamed).map(Some);
            }
        }
        Ok(None)
    }

    fn past_reformats(&self, origins: &Origins, mut blamed: Blamed) -> Result<Committed> {
        let (mut reformats, mut before) = (Vec::new(), None);
        while let (Some(path), Some((parent, old_path))) = (blamed.path.clone(), blamed.previous.clone())
            && self.past.is_open(&path)
            && self.past.is_open(&old_path)
            && let Some(new) = self.text(origins, &blamed.commit, &path)?.filter(|it| blamed.index < it.lines.len())
            && let Some(old) = self.text(origins, &parent, &old_path)?
        {
            let Some(lines) = new.reformatted_from(blamed.index, &old).filter(|_| reformats.len() < MOST_REFORMATS)
            else {
                before = Some((old.clone(), new.replaced(blamed.index, &old)));
                break;
            };
            let earlier = self.blame(origins, &parent, &old_path, &old, longest(&old, lines))?;
            reformats.push(std::mem::replace(&mut blamed, earlier));
        }
        let body = self.bodies.get(blamed.commit.clone(), || origins.body(&blamed.commit).map_err(failed))?;
        let may_be_older = blamed.is_root && self.is_shallow.get((), || origins.is_shallow().map_err(failed))?;
        Ok(Committed { blamed, body, before, reformats, may_be_older })
    }

    fn text(&self, origins: &Origins, commit: &str, path: &RepoPath) -> Result<Option<Rc<Text>>> {
        self.texts.get((commit.into(), path.clone()), || {
            let bytes = origins.file(commit, path).map_err(failed)?;
            Ok(bytes.map(|bytes| Text::new(BlobId::of(&bytes), &bytes).into()))
        })
    }

    fn blame(&self, origins: &Origins, commit: &str, path: &RepoPath, text: &Text, index: usize) -> Result<Blamed> {
        let (key, mut known) = (|index| (commit.to_owned(), path.clone(), index), self.blamed.borrow_mut());
        if !known.contains_key(&key(index)) {
            let lines = index..text.lines.len().min(index + self.span);
            known.extend(lines.clone().map(key).zip(origins.blame(commit, path, lines).map_err(failed)?));
        }
        known.get(&key(index)).cloned().ok_or_else(|| Error::new(format!("git blame said nothing about {path}")))
    }
}

fn longest(text: &Text, lines: Vec<usize>) -> usize {
    lines.into_iter().max_by_key(|at| text.lines[*at].trim().len()).unwrap_or_default()
}
