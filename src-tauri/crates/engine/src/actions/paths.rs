//! `move_path` and `delete_path`. Each takes a link as the link itself, and a folder with all that it holds.

use std::collections::{HashMap, HashSet};

use belay_gate::{Change, Kind, Last, SafePath, Version};

use super::{
    action::{Effect, Planned, WriteTool},
    changes::{FileChanges, NOT_HELD, not_held, repo_path},
    workspace::Workspace,
};
use crate::{
    api::{DiffBody, FileChange, FileDiff, Preview},
    reads::{
        diffs::{MOST_BYTES, MOST_FILES, file_diff, uncompared},
        encodings::joined,
    },
    requests::{Answer, OrAnswer},
    schema::tool,
    text::counted,
};

const SPARED: &str = "History does not record it, but Belay keeps a spare, and can bring it back.";

tool! {
    /// Move or rename a file or folder. Two calls, with confirm_token.
    #[tool("move_path", Write)]
    pub struct MovePath {
        from: String,
        to: String,
    }
}

tool! {
    /// Delete a file or folder. Two calls, with confirm_token.
    #[tool("delete_path", Write)]
    pub struct DeletePath {
        path: String,
    }
}

/// A file or a folder, with each file in it.
struct Target {
    path: SafePath,
    version: Version,
    files: Vec<(SafePath, Version)>,
    not_held: Vec<SafePath>,
}

impl Target {
    fn find(workspace: &Workspace, text: &str) -> OrAnswer<Self> {
        let path = workspace.resolve(text, Last::Keep)?;
        if path.is_root() {
            return Err(Answer::refused("the repository's own folder cannot be moved or deleted"));
        }
        let missing = || Answer::refused(format!("{path} does not exist")).next("list_files shows what is there.");
        let (version, files) = workspace.sandbox.survey(&path)?.ok_or_else(missing)?;
        // Which file it is stays unsaid: even its name is closed.
        if let Some(reason) = files.iter().find_map(|(file, _)| workspace.closed(file.as_bytes(), false)) {
            return Err(Answer::refused(format!("{path} holds something that is closed to assistants: {reason}"))
                .next("Name the other files in it one by one, or ask the person to do it."));
        }
        Ok(Self { not_held: not_held(workspace, &path, &files)?, path, version, files })
    }

    fn describe(&self) -> String {
        match self.version.kind {
            Kind::Folder => format!("the folder {} ({})", self.path, counted(self.files.len(), "file")),
            Kind::Link => format!("the link {}", self.path),
            _ => self.path.to_string(),
        }
    }

    fn held(&self) -> impl Iterator<Item = &SafePath> {
        let not_held: HashSet<_> = self.not_held.iter().collect();
        self.files.iter().map(|(path, _)| path).filter(move |path| !not_held.contains(path))
    }

    fn preview(&self, summary: String, diff: impl FnMut(&SafePath) -> FileDiff) -> Preview {
        let files = self.files.iter().take(MOST_FILES).map(|(path, _)| path).map(diff).collect();
        Preview { summary, files, warnings: super::changes::unlisted(self.files.len()), ..Preview::default() }
    }
}

impl WriteTool for DeletePath {
    fn plan(self, workspace: &Workspace) -> OrAnswer<Planned> {
        let Self { path } = self;
        let target = Target::find(workspace, &path)?;
        let what = format!("{} in {}.", target.describe(), workspace.repo.name);
        let (mut budget, not_held) = (MOST_BYTES, target.not_held.iter().collect::<HashSet<_>>());
        let (losses, repo) = (&workspace.actions.losses, workspace.repo);
        let has_spares = !not_held.is_empty() && losses.refresh(repo).is_ok();
        let is_spared = |(path, version): &&(SafePath, Version)| {
            not_held.contains(path) && losses.holds(repo, path.as_bytes(), version.digest)
        };
        let spared: HashSet<_> =
            target.files.iter().filter(|_| has_spares).filter(is_spared).map(|(path, _)| path).collect();
        let lost: Vec<_> = target.not_held.iter().filter(|path| !spared.contains(path)).cloned().collect();
        let preview = target.preview(format!("Delete {what}"), |path| {
            let diff = match workspace.sandbox.read(path, budget) {
                Ok(Some((_, bytes))) => {
                    budget = budget.saturating_sub(bytes.len() as u64);
                    file_diff(path.to_string(), Some(&bytes), None)
                }
                _ => uncompared(path.to_string(), true, false),
            };
            let note = if spared.contains(path) { SPARED } else { NOT_HELD };
            FileDiff { note: joined(not_held.contains(path).then_some(note), diff.note.clone()), ..diff }
        });
        let action = FileChanges {
            changes: vec![Change::Set { path: target.path.clone(), before: Some(target.version), after: None }],
            contents: HashMap::new(),
            paths: target.held().map(repo_path).collect::<OrAnswer<_>>()?,
            done: format!("Deleted {what}"),
        };
        Ok(action.planned(Effect::Edit, preview, &lost))
    }
}

impl WriteTool for MovePath {
    fn plan(self, workspace: &Workspace) -> OrAnswer<Planned> {
        let Self { from, to: asked } = self;
        let target = Target::find(workspace, &from)?;
        let (from, mut to) = (&target.path, workspace.resolve(&asked, Last::Keep)?);
        let exists = workspace.sandbox.exists(&to)?;
        if to == *from {
            // Where case is ignored, a name that differs only in case leads to the file itself.
            to = to.named_like(&SafePath::parse(&asked)?);
        } else if exists {
            return Err(Answer::refused(format!("{to} exists already, and a move never overwrites"))
                .next("Give the whole new path, with its name. To replace a file, delete it first."));
        }
        if to.starts_with(from) {
            return Err(Answer::refused(format!("{from} cannot be moved to itself, or into itself")));
        } else if asked.ends_with(std::path::is_separator) && target.version.kind != Kind::Folder {
            return Err(
                Answer::refused(format!("{asked} names a folder")).next("Give the whole new path, with its name.")
            );
        }
        workspace.ensure_open(&to, target.version.kind == Kind::Folder)?;
        target.files.iter().try_for_each(|(file, _)| workspace.ensure_open(&file.moved(from, &to), false))?;

        let what = format!("{} to {to} in {}.", target.describe(), workspace.repo.name);
        let preview = target.preview(format!("Move {what}"), |path| FileDiff {
            old_path: Some(path.to_string()),
            change: FileChange::Renamed,
            body: DiffBody::Text,
            ..uncompared(path.moved(from, &to).to_string(), true, true)
        });
        let paths = target.held().flat_map(|path| [repo_path(path), repo_path(&path.moved(from, &to))]);
        let action = FileChanges {
            paths: paths.collect::<OrAnswer<_>>()?,
            changes: vec![Change::Move { from: from.clone(), to, version: target.version }],
            contents: HashMap::new(),
            done: format!("Moved {what}"),
        };
        Ok(action.planned(Effect::Edit, preview, &[]))
    }
}
