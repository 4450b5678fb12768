//! Where the project's repository stands, and where it stood when the folder was last recorded.

use std::path::Path;

use super::query::Query;
use crate::folder::project::{Env, GitDirs, Sources};
use crate::folder::stamp::mix_bytes;
use crate::{Result, Snapshot, Store};

/// Holds the last [`Standing`] that was recorded, for the next start.
const FILE: &str = "project-git";
/// Reflogs are read no further back, which keeps the read to a few milliseconds.
const MOST_ENTRIES: &str = "--max-count=1000";
/// Entries have no ids, and can be alike to the second. This many in a row mark a place in the reflog.
const MARKING_ENTRIES: usize = 16;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

/// An entry of HEAD's reflog.
#[derive(Clone)]
pub(super) struct Entry {
    pub commit: Option<String>,
    pub message: String,
    digest: u64,
}

/// All that shows of what git has done to the folder.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Standing {
    pub place: Place,
    /// Digests of the newest entries in HEAD's reflog, newest first.
    log: Vec<u64>,
    /// Newest first.
    pub stashes: Vec<String>,
    /// What a rebase or a merge that has stopped is keeping aside.
    pub autostash: Option<String>,
    /// The tree that the last merge of any kind wrote into the folder, conflict markers included.
    pub auto_merge: Option<String>,
    /// A merge, a rebase or a cherry-pick has written files, and has not committed them.
    pub is_merging: bool,
    /// The commit that an uncommitted `merge --squash` brought in.
    pub squashed: Option<String>,
    /// The id in `ORIG_HEAD`, a space, and when it was written.
    pub original_head: Option<String>,
}

#[derive(Default)]
pub(crate) struct Position {
    pub(super) recorded: Standing,
    pub(super) present: Standing,
    /// What leads from `recorded` to `present`, oldest first.
    pub(super) entries: Vec<Entry>,
    /// Only the place of `recorded` is known, from a snapshot.
    is_only_noted: bool,
    dirs: Option<GitDirs>,
    sources: Sources,
}

impl Position {
    pub fn load(store: &Store, now: Option<&Snapshot>) -> Result<Self> {
        let lines = store.read_list(FILE)?;
        let mut recorded = Standing::decode(&lines);
        if let Some(now) = now.filter(|_| lines.is_empty()) {
            recorded.place = Place { branch: now.branch.clone(), commit: now.project_commit.clone() };
        }
        Ok(Self { present: recorded.clone(), recorded, is_only_noted: lines.is_empty(), ..Self::default() })
    }

    pub fn place(&self) -> &Place {
        &self.present.place
    }

    pub fn dirs(&self) -> Option<&GitDirs> {
        self.dirs.as_ref()
    }

    /// Whether git has done anything since [`Self::refresh`]. This starts no process.
    pub fn is_stale(&self) -> bool {
        self.sources.have_changed()
    }

    /// Whether git has done anything that no look at the folder has followed.
    pub fn has_news(&self) -> bool {
        self.recorded != self.present
    }

    /// Catches up with the repository. After an error nothing has changed.
    pub fn refresh(&mut self, root: &Path, dirs: Option<&GitDirs>, env: &Env) -> Result<()> {
        if self.dirs.as_ref() == dirs && !self.is_stale() && !self.is_only_noted {
            if dirs.is_none() {
                (self.present, self.recorded) = Default::default();
            }
            return Ok(());
        }
        let mut sources = Sources::default();
        let found = dirs.map(|dirs| read(Query { root, env }, dirs, &mut sources)).transpose()?;
        let (present, log) = found.unwrap_or_default();
        (self.dirs, self.sources) = (dirs.cloned(), sources);
        // The stashes of a repository that is seen for the first time are not new.
        if std::mem::take(&mut self.is_only_noted) || self.recorded == Standing::default() {
            self.recorded = Standing { place: self.recorded.place.clone(), log: Vec::new(), ..present.clone() };
        }
        self.entries = if dirs.is_some() { entries_between(&self.recorded, &present, log) } else { Vec::new() };
        self.present = present;
        Ok(())
    }

    /// Notes that history holds all that git has done up to the last [`Self::refresh`].
    pub fn settle(&mut self, store: &Store) {
        if self.has_news() {
            (self.recorded, self.entries) = (self.present.clone(), Vec::new());
            if let Err(error) = store.write_list(FILE, &self.recorded.encode()) {
                tracing::warn!(%error, "the next start may take some of git's writes for edits");
            }
        }
    }
}

/// The standing, and HEAD's reflog from its newest entry.
fn read(query: Query, dirs: &GitDirs, sources: &mut Sources) -> Result<(Standing, Vec<Entry>)> {
    let has_tables = sources.add(dirs.common.join("reftable/tables.list")).exists();
    for name in ["HEAD", "logs/HEAD", "reftable/tables.list"] {
        sources.add(dirs.own.join(name));
    }
    let has_stashes = sources.add(dirs.common.join("logs/refs/stash")).exists() || has_tables;
    let written = dirs.own.join("ORIG_HEAD").metadata().and_then(|it| it.modified()).ok();
    let written = written.and_then(|it| jiff::Timestamp::try_from(it).ok());
    let mut text = |name: &str| std::fs::read_to_string(sources.add(dirs.own.join(name))).ok();
    let [merge_message, squash_message] = ["MERGE_MSG", "SQUASH_MSG"].map(&mut text);
    let rebase_autostash = ["rebase-merge/autostash", "rebase-apply/autostash"].map(&mut text);
    let [auto_merge, merge_autostash, picked, original_head] =
        ["AUTO_MERGE", "MERGE_AUTOSTASH", "CHERRY_PICK_HEAD", "ORIG_HEAD"]
            .map(|name| if has_tables { query.resolve(name) } else { Ok(text(name)) });
    let (auto_merge, merge_autostash, picked) = (auto_merge?, merge_autostash?, picked?);
    let name = query.lines(&["symbolic-ref", "-q", "HEAD"])?.pop();
    if let Some(name) = &name {
        sources.add(dirs.common.join(name));
    }
    let entry = |line: &String| {
        let mut words = line.splitn(3, ' ');
        let (commit, message) = (words.next().map(str::to_owned), words.nth(1).unwrap_or_default().to_owned());
        Entry { commit, message, digest: mix_bytes(0, line.as_bytes()) }
    };
    let log = query.lines(&["log", "-g", MOST_ENTRIES, "--date=unix", "--format=%H %gd %gs", "HEAD", "--"])?;
    let log: Vec<_> = log.iter().map(entry).collect();
    let stashes = has_stashes.then(|| query.lines(&["log", "-g", MOST_ENTRIES, "--format=%H", "refs/stash", "--"]));
    // A revert is someone's edit, though git carries it out as a merge.
    let is_revert = picked.is_none()
        && !dirs.own.join("rebase-merge").exists()
        && merge_message.as_ref().is_some_and(|it| it.starts_with("Revert \"") || it.starts_with("Reapply \""));
    let standing = Standing {
        place: Place {
            branch: name.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned()),
            commit: query.resolve("HEAD")?,
        },
        log: log.iter().take(MARKING_ENTRIES).map(|entry| entry.digest).collect(),
        stashes: stashes.transpose()?.unwrap_or_default(),
        autostash: rebase_autostash.iter().chain([&merge_autostash]).find_map(|text| object_id(text.as_ref()?)),
        auto_merge: auto_merge.and_then(|text| object_id(&text)),
        is_merging: (merge_message.is_some() || squash_message.is_some()) && !is_revert,
        squashed: squash_message.and_then(|it| it.lines().find_map(|line| object_id(line.strip_prefix("commit ")?))),
        original_head: original_head?
            .and_then(|it| object_id(&it))
            .map(|id| format!("{id} {}", written.unwrap_or_default())),
    };
    Ok((standing, log))
}

/// Text from a file goes on git's command line only if it is an id.
pub(super) fn object_id(text: &str) -> Option<String> {
    let id = text.trim();
    (matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| id.to_owned())
}

fn entries_between(recorded: &Standing, present: &Standing, mut log: Vec<Entry>) -> Vec<Entry> {
    let digests: Vec<_> = log.iter().map(|entry| entry.digest).collect();
    // Git may have expired some of the marking entries since.
    let marked = (1..=recorded.log.len())
        .rev()
        .find_map(|length| digests.windows(length).position(|window| window == &recorded.log[..length]));
    let count = marked.or_else(|| log.iter().position(|entry| entry.commit == recorded.place.commit));
    // A repository that turns up with a past is taken as it stands. One with a single entry has just been made.
    log.truncate(count.unwrap_or(usize::from(recorded.place.commit.is_none() && log.len() == 1)));
    log.reverse();
    let last = log.last().map_or(&recorded.place.commit, |entry| &entry.commit);
    if *last != present.place.commit {
        // The reflog is not kept, or has no entry for this.
        let message = match (last, &present.place.commit) {
            // A new orphan branch may keep the files or drop them.
            (_, None) => "reset",
            (Some(_), _) if recorded.place.branch != present.place.branch => "checkout",
            _ => "commit",
        };
        log.push(Entry { commit: present.place.commit.clone(), message: message.to_owned(), digest: 0 });
    }
    log
}

impl Standing {
    fn encode(&self) -> Vec<String> {
        let single = [
            ("branch", &self.place.branch),
            ("commit", &self.place.commit),
            ("autostash", &self.autostash),
            ("auto-merge", &self.auto_merge),
            ("squashed", &self.squashed),
            ("original-head", &self.original_head),
        ];
        let mut lines = vec![format!("merging {}", self.is_merging)];
        lines.extend(single.iter().filter_map(|(name, value)| Some(format!("{name} {}", value.as_ref()?))));
        lines.extend(self.log.iter().map(|digest| format!("entry {digest}")));
        lines.extend(self.stashes.iter().map(|stash| format!("stash {stash}")));
        lines
    }

    fn decode(lines: &[String]) -> Self {
        let mut standing = Self::default();
        for (name, value) in lines.iter().filter_map(|line| line.split_once(' ')) {
            match name {
                "merging" => standing.is_merging = value == "true",
                "branch" => standing.place.branch = Some(value.to_owned()),
                "commit" => standing.place.commit = object_id(value),
                "autostash" => standing.autostash = object_id(value),
                "auto-merge" => standing.auto_merge = object_id(value),
                "squashed" => standing.squashed = object_id(value),
                "original-head" => standing.original_head = Some(value.to_owned()),
                "entry" => standing.log.extend(value.parse::<u64>()),
                "stash" => standing.stashes.extend(object_id(value)),
                _ => {}
            }
        }
        standing
    }

    /// Every stash that git is holding, newest first.
    pub fn all_stashes(&self) -> impl Iterator<Item = &String> {
        self.autostash.iter().chain(&self.stashes)
    }
}
