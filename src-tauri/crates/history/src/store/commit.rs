//! A snapshot as a git commit: its message, its trailers, and back.

use std::fmt::Write;

use bstr::{ByteSlice, ByteVec};
use git2::{ObjectType, Oid};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::{Error, RepoPath, Result, SnapshotId};

pub(crate) const BELAY: &str = "Belay";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    First,
    #[default]
    Save,
    /// A main-line commit that gathers saves.
    Group,
    Checkpoint,
    /// Applied by Belay, or reported by an assistant's hook.
    Edit,
    Restore,
    Command,
    BranchSwitch,
    Stash,
    /// A pull, a merge or a rebase.
    Pull,
    Reset,
    Imported,
}

const KINDS: [(Kind, &str); 12] = [
    (Kind::First, "first"),
    (Kind::Save, "save"),
    (Kind::Group, "group"),
    (Kind::Checkpoint, "checkpoint"),
    (Kind::Edit, "edit"),
    (Kind::Restore, "restore"),
    (Kind::Command, "command"),
    (Kind::BranchSwitch, "branch-switch"),
    (Kind::Stash, "stash"),
    (Kind::Pull, "pull"),
    (Kind::Reset, "reset"),
    (Kind::Imported, "imported"),
];

impl Kind {
    pub fn as_str(self) -> &'static str {
        KINDS.iter().find(|(kind, _)| *kind == self).expect("every kind has a name").1
    }

    pub fn from_name(name: &str) -> Option<Self> {
        KINDS.iter().find(|(_, known)| *known == name).map(|(kind, _)| *kind)
    }

    /// Whether the project's git made the changes, rather than someone editing.
    pub fn is_from_git(self) -> bool {
        matches!(self, Self::BranchSwitch | Self::Stash | Self::Pull | Self::Reset)
    }
}

/// Who a snapshot is credited to. The labels mean nothing to history itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Credit {
    pub session: Option<String>,
    pub client: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub id: SnapshotId,
    /// The last parent is the snapshot before this one. A main-line commit's first is the main line before it.
    pub parents: Vec<SnapshotId>,
    /// To the millisecond, and never earlier than a parent's. A save is dated later than the snapshot before it,
    /// whatever the clock says; only groups, checkpoints and what older versions stored can tie.
    /// This orders snapshots and names their states. People are told [`Self::taken_at`].
    pub time: Timestamp,
    pub subject: String,
    pub body: String,
    pub author: String,
    pub kind: Kind,
    pub credit: Credit,
    /// The project's own branch and commit at the time.
    pub branch: Option<String>,
    pub project_commit: Option<String>,
    /// Lines and files changed since the first parent.
    pub added: u64,
    pub removed: u64,
    pub files: u64,
    /// The extensions of the changed files, commonest first.
    pub types: Vec<String>,
    /// Paths that the credited client certainly edited.
    pub certain: Vec<RepoPath>,
    /// Files and folders that are missing from this snapshot although they were not deleted.
    pub left_out: Vec<RepoPath>,
    /// Files and folders that existed before, and are recorded from here on. That includes a file whose version in
    /// the snapshot before was thinned.
    pub taken_in: Vec<RepoPath>,
    /// On a snapshot that git made, the files whose uncommitted content it replaced or removed. The snapshot before
    /// holds that content.
    pub swept: Vec<RepoPath>,
    /// On a reset, the project's commit that it left, if no branch or tag held that or a copy any more.
    pub dropped: Option<String>,
    /// What the clock said, if it was well behind `time`.
    pub(crate) clock: Option<Timestamp>,
    pub(crate) tree: Oid,
    /// The author's address and date as an imported commit had them.
    pub(crate) imported_author: Option<String>,
    pub(crate) imported_from: Option<String>,
}

impl Snapshot {
    /// A burst of saves runs a few milliseconds ahead of the clock. More than this means that the clock was set back.
    pub const MOST_AHEAD: jiff::SignedDuration = jiff::SignedDuration::from_secs(2);

    /// A snapshot still to be stored, whose id means nothing yet.
    pub(crate) fn draft(kind: Kind, tree: Oid) -> Self {
        Self {
            id: SnapshotId(tree),
            parents: Vec::new(),
            time: Timestamp::UNIX_EPOCH,
            subject: String::new(),
            body: String::new(),
            author: BELAY.to_owned(),
            kind,
            credit: Credit::default(),
            branch: None,
            project_commit: None,
            added: 0,
            removed: 0,
            files: 0,
            types: Vec::new(),
            certain: Vec::new(),
            left_out: Vec::new(),
            taken_in: Vec::new(),
            swept: Vec::new(),
            dropped: None,
            clock: None,
            tree,
            imported_author: None,
            imported_from: None,
        }
    }

    /// What the clock said when it was taken. That is `time`, unless the clock had been set back.
    pub fn taken_at(&self) -> Timestamp {
        self.clock.unwrap_or(self.time)
    }

    /// Whether git threw away what it took out of this file. What is stashed or on another branch is only put aside.
    pub fn throws_away(&self, path: &RepoPath) -> bool {
        self.kind == Kind::Reset && (self.dropped.is_some() || self.swept.contains(path))
    }

    /// Whether both hold exactly the same files.
    pub fn has_same_files(&self, other: &Self) -> bool {
        self.tree == other.tree
    }

    /// The commit's bytes. Trailers are always the last paragraph and each is one line, so no text can pose as one.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut text = format!("tree {}\n", self.tree);
        self.parents.iter().for_each(|parent| text += &format!("parent {parent}\n"));
        let own = format!("<belay@localhost> {} +0000", self.taken_at().as_second().max(0));
        let author = one_line(&self.author.replace(['<', '>'], ""));
        let author = if author.is_empty() { BELAY } else { &author };
        text +=
            &format!("author {author} {}\ncommitter {BELAY} {own}\n\n", self.imported_author.as_ref().unwrap_or(&own));
        let subject = one_line(&self.subject);
        text += if subject.is_empty() { "(no title)" } else { &subject };
        text += "\n\n";
        let body = self.body.replace('\0', "").replace("\r\n", "\n");
        if !body.trim().is_empty() {
            text += body.trim_start_matches('\n').trim_end();
            text += "\n\n";
        }
        let mut trailer = |name: &str, value: &str| {
            if !value.is_empty() {
                writeln!(text, "{name}: {}", one_line(value)).expect("a string takes any text");
            }
        };
        trailer("Kind", self.kind.as_str());
        trailer("Time", &format!("{:.3}", self.time));
        trailer("Clock", &self.clock.map(|clock| format!("{clock:.3}")).unwrap_or_default());
        trailer("Files", &self.files.to_string());
        trailer("Types", &self.types.join(" "));
        trailer("Lines-Added", &self.added.to_string());
        trailer("Lines-Removed", &self.removed.to_string());
        for (name, value) in [
            ("Branch", &self.branch),
            ("Commit", &self.project_commit),
            ("Dropped", &self.dropped),
            ("Session", &self.credit.session),
            ("Client", &self.credit.client),
            ("Imported-From", &self.imported_from),
        ] {
            trailer(name, value.as_deref().unwrap_or_default());
        }
        for (name, paths) in [
            ("Edited", &self.certain),
            ("Left-Out", &self.left_out),
            ("Taken-In", &self.taken_in),
            ("Swept", &self.swept),
        ] {
            paths.iter().for_each(|path| trailer(name, &escape(path)));
        }
        text.into_bytes()
    }

    /// Reads any git commit. One that Belay did not write comes back as `Imported`, from its own id.
    pub(crate) fn decode(id: SnapshotId, bytes: &[u8]) -> Option<Self> {
        let text = bytes.to_str_lossy();
        let (headers, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let header = |name: &'static str| headers.lines().filter_map(move |line| line.strip_prefix(name));
        let mut snapshot = Self { id, ..Self::draft(Kind::Imported, header("tree ").next()?.parse().ok()?) };
        snapshot.parents = header("parent ").map(|parent| parent.parse().ok()).collect::<Option<_>>()?;
        let author = header("author ").next()?;
        let (name, rest) = author.split_at(author.find('<')?);
        snapshot.author = name.trim().to_owned();
        let is_own = header("committer ").next()?.starts_with("Belay <belay@localhost>");
        let mut message = message.trim();
        match message.rsplit_once("\n\n").filter(|(_, trailers)| is_own && trailers.starts_with("Kind: ")) {
            Some((words, trailers)) => {
                trailers
                    .lines()
                    .filter_map(|line| line.split_once(": "))
                    .try_for_each(|it| snapshot.read_trailer(it))?;
                message = words;
            }
            None => {
                snapshot.time = Timestamp::from_second(rest.rsplit(' ').nth(1)?.parse().ok()?).ok()?;
                snapshot.imported_from = Some(id.to_string());
            }
        }
        snapshot.imported_author = (snapshot.kind == Kind::Imported).then(|| rest.to_owned());
        let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
        snapshot.subject = subject.trim_end().to_owned();
        snapshot.body = body.trim_start_matches(['\r', '\n']).to_owned();
        Some(snapshot)
    }

    fn read_trailer(&mut self, (name, value): (&str, &str)) -> Option<()> {
        let text = || Some(value.to_owned());
        match name {
            "Kind" => self.kind = Kind::from_name(value).unwrap_or_default(),
            "Time" => self.time = value.parse().ok()?,
            "Clock" => self.clock = Some(value.parse().ok()?),
            "Files" => self.files = value.parse().ok()?,
            "Types" => self.types = value.split(' ').map(str::to_owned).collect(),
            "Lines-Added" => self.added = value.parse().ok()?,
            "Lines-Removed" => self.removed = value.parse().ok()?,
            "Branch" => self.branch = text(),
            "Commit" => self.project_commit = text(),
            "Dropped" => self.dropped = text(),
            "Session" => self.credit.session = text(),
            "Client" => self.credit.client = text(),
            "Imported-From" => self.imported_from = text(),
            "Edited" => self.certain.extend(unescape(value)),
            "Left-Out" => self.left_out.extend(unescape(value)),
            "Taken-In" => self.taken_in.extend(unescape(value)),
            "Swept" => self.swept.extend(unescape(value)),
            _ => {}
        }
        Some(())
    }
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ").trim().to_owned()
}

/// A path as one word, with `\xNN` for spaces, control characters and bytes that are not UTF-8.
pub(crate) fn escape(path: &RepoPath) -> String {
    let mut word = String::new();
    for (start, end, character) in path.as_bytes().char_indices() {
        if character.is_control()
            || character.is_whitespace()
            || matches!(character, '\\' | char::REPLACEMENT_CHARACTER)
        {
            word.extend(path.as_bytes()[start..end].iter().map(|byte| format!("\\x{byte:02X}")));
        } else {
            word.push(character);
        }
    }
    word
}

pub(crate) fn unescape(word: &str) -> Option<RepoPath> {
    RepoPath::new(Vec::unescape_bytes(word)).ok()
}

/// The snapshots after a known one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Since {
    /// Oldest first.
    pub ids: Vec<SnapshotId>,
    /// Whether the known snapshot was met. If not, `ids` is the whole history. True when none was given.
    pub found: bool,
}

impl Store {
    /// An id from before a rewrite leads to the same snapshot under its new id, or to [`Error::Thinned`].
    pub fn snapshot(&self, id: SnapshotId) -> Result<Snapshot> {
        self.guest(id).map_or_else(|| self.commit(self.follow(id)?), Ok)
    }

    /// Exactly the commit with this id.
    pub(crate) fn commit(&self, id: SnapshotId) -> Result<Snapshot> {
        Snapshot::decode(id, &self.object(id.0, ObjectType::Commit)?)
            .ok_or_else(|| Error::Damaged(format!("commit {id} is malformed")))
    }

    /// Every snapshot from `newest` back to the first, along last parents.
    pub fn back_from(&self, newest: SnapshotId) -> impl Iterator<Item = Result<Snapshot>> + '_ {
        let mut next = Some(self.follow(newest));
        std::iter::from_fn(move || {
            let snapshot = next.take()?.and_then(|id| self.commit(id));
            next = snapshot.as_ref().ok().and_then(|snapshot| snapshot.parents.last().copied()).map(Ok);
            Some(snapshot)
        })
    }

    pub fn ids_since(&self, known: Option<SnapshotId>) -> Result<Since> {
        let mut ids = Vec::new();
        let mut next = self.tips()?.map(|tips| tips.now);
        while let Some(id) = next.filter(|id| Some(*id) != known) {
            ids.push(id);
            next = self.commit(id)?.parents.last().copied();
        }
        ids.reverse();
        Ok(Since { ids, found: next == known })
    }
}
