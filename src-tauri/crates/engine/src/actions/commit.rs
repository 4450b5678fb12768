//! `git_commit`: a commit in the project's own repository.

use belay_gate::{Last, SafePath};
use belay_git::{CommitFile, CommitPreview, Content, Git, GitError};
use serde::Deserialize;

use super::{
    Answer, Status,
    action::{Action, Effect, Planned, Site, Step, Work, fingerprint},
    changes::unlisted,
};
use crate::{
    api::{FileDiff, LeftOut, Preview},
    diffs::{MOST_FILES, file_diff, uncompared},
    text::{counted, one_line},
};

/// Longer than any message that a person would read before approving it.
const LONGEST_MESSAGE: usize = 20_000;

#[derive(Deserialize)]
pub struct GitCommit {
    message: String,
    #[serde(default)]
    paths: Vec<String>,
}

struct Commit {
    git: Git,
    preview: CommitPreview,
    message: String,
}

pub fn plan(site: &Site, GitCommit { message, paths }: GitCommit) -> Step<Planned> {
    let message = message.trim().to_owned();
    if message.is_empty() || message.contains('\0') || message.len() > LONGEST_MESSAGE {
        return Err(Answer::refused(format!("`message` must be text of 1 to {LONGEST_MESSAGE} bytes")));
    }
    let git = Git::find(site.engine.environment())?;
    let preview =
        git.preview_commit(site.sandbox.root(), &site.selection(&paths)?, &site.hidden, site.command_timeout())?;

    let subject = one_line(message.lines().next().unwrap_or_default(), 200);
    let mut warnings = unlisted(preview.files.len());
    if subject != message {
        warnings.push(format!("The whole message: {}", one_line(&message.replace('\n', " ¶ "), usize::MAX)));
    }
    if !preview.hooks.is_empty() {
        warnings.push(format!("These hooks will run: {}.", preview.hooks.join(", ")));
    }
    warnings.extend(preview.operation.map(|operation| format!("This commit is part of a {operation} in progress.")));
    warnings.extend(preview.branch.is_none().then(|| "HEAD is detached, so the commit will be on no branch.".into()));
    let left_alone = |path: &belay_history::RepoPath| LeftOut {
        path: path.to_string(),
        reason: site.closed(path.as_bytes(), false).unwrap_or_else(|| "a repository of its own".into()),
    };
    let changed = counted(preview.files.len(), "changed file");
    Ok(Planned {
        preview: Preview {
            summary: format!("Commit {changed} in {} with message '{subject}'.", site.repo.name),
            files: preview.files.iter().take(MOST_FILES).map(diff).collect(),
            warnings,
            left_alone: preview.left_out.iter().map(left_alone).collect(),
            ..Preview::default()
        },
        effect: Effect::Commit,
        fingerprint: fingerprint(&preview.fingerprint),
        can_undo: false,
        grantable: None,
        action: Box::new(Commit { git, preview, message }),
    })
}

fn diff(file: &CommitFile) -> FileDiff {
    let [old, new] =
        [&file.old, &file.new].map(|side| if let Content::Bytes(bytes) = side { Some(&bytes[..]) } else { None });
    let diff = if file.old == Content::NotShown || file.new == Content::NotShown {
        uncompared(file.path.to_string(), file.old != Content::Absent, file.new != Content::Absent)
    } else {
        file_diff(file.path.to_string(), old, new)
    };
    let note = file.modes.as_ref().map(|(old, new)| format!("Its mode changes from {old} to {new}."));
    FileDiff { note: note.or(diff.note.clone()), ..diff }
}

impl Action for Commit {
    fn apply(&self, work: &Work) -> Step<Answer> {
        let (site, timeout) = (&work.site, work.site.command_timeout());
        match self.git.commit(
            &work.permit,
            site.sandbox.root(),
            &self.preview,
            &self.message,
            &site.hidden,
            timeout,
            work.stop,
        ) {
            Ok(made) => Ok(Answer::new(Status::Done, format!("Committed {} {}", made.short_id, made.subject))
                .with("commit", made.id)
                .with("output", made.output)
                .with("warnings", made.warnings)),
            Err(GitError::Stopped { .. }) => Err(work.stopped()),
            Err(error) => Err(error.into()),
        }
    }
}

impl From<GitError> for Answer {
    fn from(error: GitError) -> Self {
        Self::new(if matches!(error, GitError::Stale) { Status::Stale } else { Status::Refused }, error.to_string())
    }
}

/// Where `core.hooksPath` has put the project's hooks among its files, if it has.
pub fn hooks_folder(site: &Site) -> Option<SafePath> {
    let root = site.sandbox.root();
    let hooks = Git::find(site.engine.environment()).ok()?.hooks_dir(root)?;
    let hooks = dunce::canonicalize(&hooks).unwrap_or(hooks);
    site.resolve(hooks.strip_prefix(root).ok()?.to_str()?, Last::Follow).ok()
}
