//! Differences as hunks, for the window, the command line and previews.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use base64::{Engine as _, engine::general_purpose::STANDARD};
use belay_gate::{Text, spell_bytes};
use belay_history::{BlobId, Change, Mode, RepoPath, SnapshotId, Store, Version};
use similar::{Algorithm, DiffTag};

use super::{Edge, Reads, encodings, project_point::Unknown};
use crate::{
    Error, Result,
    api::{Diff, DiffBody, FileChange, FileContent, FileDiff, GetDiff, GetFile, Hunk},
    index::Name,
    repos::Repo,
};

const CONTEXT_LINES: usize = 3;
/// Two long and unrelated files could take minutes. Past this the diff is still right, only not the shortest.
const PATIENCE: Duration = Duration::from_secs(2);
/// A first snapshot or a branch switch can touch more files than anyone scrolls through.
pub const MOST_FILES: usize = 3000;
/// How much content one diff or preview compares. The files past it are only listed.
pub const MOST_BYTES: u64 = 4_000_000;

/// Compares two versions of a file; a missing one means that it is added or deleted.
pub fn file_diff(path: String, old: Option<&[u8]>, new: Option<&[u8]>) -> FileDiff {
    diff_with_context(path, old, new, CONTEXT_LINES)
}

pub fn diff_with_context(path: String, old: Option<&[u8]>, new: Option<&[u8]>, context: usize) -> FileDiff {
    let mut diff = uncompared(path, old.is_some(), new.is_some());
    let (Ok(old), Ok(new)) = (old.map(Text::decode).transpose(), new.map(Text::decode).transpose()) else {
        return FileDiff { body: DiffBody::Binary, ..diff };
    };
    // Bytes are compared, since two that are not UTF-8 would be the same as text.
    let [old_lines, new_lines] = [&old, &new].map(|text| {
        text.as_ref().map_or(&[][..], Text::body).split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>()
    });
    let deadline = Some(Instant::now() + PATIENCE);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old_lines, &new_lines, deadline);
    for group in similar::group_diff_ops(steps, context) {
        let (old_start, new_start) = (group[0].old_range().start as u64 + 1, group[0].new_range().start as u64 + 1);
        let mut lines = Vec::new();
        for (tag, old_range, new_range) in group.iter().map(|step| step.as_tag_tuple()) {
            if tag == DiffTag::Equal {
                push_lines(&mut lines, ' ', &old_lines[old_range]);
            } else {
                diff.removed += push_lines(&mut lines, '-', &old_lines[old_range]);
                diff.added += push_lines(&mut lines, '+', &new_lines[new_range]);
            }
        }
        diff.hunks.push(Hunk { old_start, new_start, lines });
    }
    FileDiff { body: DiffBody::Text, note: encodings::note_on_change(old.as_ref(), new.as_ref()), ..diff }
}

/// A file's entry in a diff, without its lines.
pub fn uncompared(path: String, existed: bool, exists: bool) -> FileDiff {
    let change = match (existed, exists) {
        (false, _) => FileChange::Added,
        (_, false) => FileChange::Deleted,
        _ => FileChange::Modified,
    };
    FileDiff {
        path,
        old_path: None,
        change,
        body: DiffBody::Deferred,
        added: 0,
        removed: 0,
        hunks: Vec::new(),
        note: None,
    }
}

fn push_lines(hunk: &mut Vec<String>, mark: char, lines: &[&[u8]]) -> u64 {
    for line in lines {
        hunk.push(format!("{mark}{}", spell_bytes(line.strip_suffix(b"\n").unwrap_or(line))));
        if !line.ends_with(b"\n") {
            hunk.push("\\ No newline at end of file".into());
        }
    }
    lines.len() as u64
}

/// Compares one change of history, if it fits in what is left of `budget` bytes.
pub fn change_diff(store: &Store, change: &Change, budget: &mut u64) -> Result<FileDiff> {
    let (old, new) = (change.old.as_ref(), change.new.as_ref());
    let same_content = old.map(|old| old.blob) == new.map(|new| new.blob);
    let size = |version: Option<&Version>| version.map_or(Ok(0), |version| store.blob_size(version.blob));
    let content = |version: Option<&Version>| version.map(|version| store.blob(version.blob)).transpose();
    let mut diff = uncompared(change.path.to_string(), old.is_some(), new.is_some());
    if same_content {
        diff.body = DiffBody::Text;
    } else if *budget > 0
        && let Some(left) = budget.checked_sub(size(old)? + size(new)?)
    {
        *budget = left;
        diff = file_diff(diff.path, content(old)?.as_deref(), content(new)?.as_deref());
    }
    if let Some(old_path) = &change.old_path {
        (diff.change, diff.old_path) = (FileChange::Renamed, Some(old_path.to_string()));
    }
    let mode_note = match (old.map_or(Mode::File, |old| old.mode), new.map(|new| new.mode)) {
        (was, is) if is.is_none_or(|is| is == was) => None,
        (_, Some(Mode::Link)) => Some("It is now a symbolic link."),
        (_, Some(Mode::Executable)) => Some("It is now executable."),
        (Mode::Link, _) => Some("It is no longer a symbolic link."),
        _ => Some("It is no longer executable."),
    };
    diff.note = encodings::joined(mode_note, diff.note);
    Ok(diff)
}

pub fn is_emptied(old: Option<Version>, new: Option<Version>) -> bool {
    let empty = BlobId::of(b"");
    old.is_some_and(|old| old.blob != empty) && new.is_some_and(|new| new.blob == empty)
}

impl Reads {
    pub fn diff(&self, request: GetDiff) -> Result<Diff> {
        let repo = self.repos.named(&request.repo)?;
        let store = repo.store()?;
        let to = request.to.as_deref().unwrap_or("now");
        // Two ids are compared as they are stored, also while nothing is being recorded.
        let are_ids = request.from.as_deref().into_iter().chain([to]).all(|it| it.parse::<SnapshotId>().is_ok());
        let behind = if are_ids { None } else { repo.present()?.note };
        let note = behind.filter(|_| to.trim().eq_ignore_ascii_case("now"));
        let note = note.or_else(|| request.from.iter().chain(&request.to).find_map(|it| self.note_on_main(&repo, it)));
        let to = self.resolve_stored(&repo, to, Edge::End)?.snapshot;
        let from = match &request.from {
            Some(from) => Some(self.resolve_stored(&repo, from, Edge::Start)?.snapshot),
            None => store.snapshot(to)?.parents.first().copied(),
        };
        let under = request.path.map(RepoPath::new).transpose()?;
        let mut changes = store.changes_with_edited_moves(from, to)?;
        let unknown = Unknown::in_either(&store, from, to)?;
        changes.retain(|change| !unknown.covers(change));
        let note = note.or(unknown.note(|_| true));
        if let Some(under) = &under {
            let earlier = self.earlier_names_between(&repo, under, from, to)?;
            let is_wanted = |path: &RepoPath| path.is_shown_within(under) || earlier.contains(path);
            changes.retain(|change| change.old_path.iter().chain([&change.path]).any(is_wanted));
        }
        let mut budget = if changes.len() == 1 && under.is_some() { u64::MAX } else { MOST_BYTES };
        let files = changes.iter().take(MOST_FILES).map(|change| change_diff(&store, change, &mut budget));
        Ok(Diff {
            from: from.map(|from| from.to_string()),
            to: to.to_string(),
            files: files.collect::<Result<_>>()?,
            more_files: changes.len().saturating_sub(MOST_FILES) as u64,
            deleted: changes.iter().filter(|it| it.new.is_none()).map(|it| it.path.to_string()).collect(),
            emptied: changes.iter().filter(|it| is_emptied(it.old, it.new)).map(|it| it.path.to_string()).collect(),
            note,
        })
    }

    /// What a file, or the files in a folder, were called at some time between two snapshots.
    pub fn earlier_names_between(
        &self,
        repo: &Repo,
        path: &RepoPath,
        from: Option<SnapshotId>,
        to: SnapshotId,
    ) -> Result<HashSet<RepoPath>> {
        let index = self.indexes.of(repo);
        let names = index.earlier_names(path)?;
        let store = repo.store()?;
        if names.is_empty() || from.into_iter().chain([to]).any(|id| store.is_guest(id)) {
            return Ok(HashSet::new());
        }
        let (from, to) = (index.place_of(from.unwrap_or(to))?.seq, index.place_of(to)?.seq);
        let overlaps = |name: &Name| name.during.start <= from.max(to) && from.min(to) < name.during.end;
        Ok(names.into_iter().filter(overlaps).map(|name| name.path).collect())
    }

    pub fn file(&self, request: GetFile) -> Result<FileContent> {
        let repo = self.repos.named(&request.repo)?;
        let (store, at) = (repo.store()?, self.resolve(&repo, &request.at, Edge::End)?.snapshot);
        let path = store.paths_shown_as(at, &RepoPath::new(&request.path)?)?.pop();
        let entry = path.map(|path| store.entry(at, &path)).transpose()?.flatten();
        let entry = entry.ok_or_else(|| Error::new(format!("snapshot {} has no file {}", at.short(), request.path)))?;
        Ok(FileContent { base64: STANDARD.encode(store.blob(entry.blob)?) })
    }
}
