//! `git_commit`: a commit in the project's own repository.

use belay_gate::{Last, SafePath};
use belay_git::{CommitFile, CommitPreview, Content, Git, GitError};

use super::{
    action::{Action, Effect, Execution, Planned, WriteTool, fingerprint},
    changes::unlisted,
    workspace::Workspace,
};
use crate::{
    api::{FileDiff, LeftOut, Preview},
    reads::{
        diffs::{MOST_FILES, file_diff, uncompared},
        encodings::joined,
    },
    requests::{Answer, AnswerStatus, OrAnswer},
    schema::tool,
    text::{counted, one_line},
};

/// Longer than any message that a person would read before approving it.
const LONGEST_MESSAGE: usize = 20_000;

tool! {
    /// Commit in the project's own git repository, with the person's identity and hooks. Two calls, with
    /// confirm_token.
    #[tool("git_commit", Write, runs_programs)]
    pub struct GitCommit {
        message: String,
        /// Default all changed and new files
        paths: Option<Vec<String>>,
    }
}

struct Commit {
    git: Git,
    preview: CommitPreview,
    message: String,
}

impl WriteTool for GitCommit {
    fn plan(self, workspace: &Workspace) -> OrAnswer<Planned> {
        let Self { message, paths } = self;
        let message = checked_message(&message)?;
        let git = Git::find(workspace.actions.environment())?;
        let preview = git.preview_commit(
            workspace.sandbox.root(),
            &workspace.selection(&paths.unwrap_or_default())?,
            &workspace.hidden,
            workspace.command_timeout(),
        )?;

        let subject = one_line(message.lines().next().unwrap_or_default(), 200);
        let mut warnings = unlisted(preview.files.len());
        if subject != message {
            warnings.push(format!("The whole message: {}", one_line(&message.replace('\n', " ¶ "), usize::MAX)));
        }
        warnings.extend(circumstances(&preview));
        let left_alone = |path: &belay_history::RepoPath| LeftOut {
            path: path.to_string(),
            reason: workspace.closed(path.as_bytes(), false).unwrap_or_else(|| "a repository of its own".into()),
        };
        let changed = counted(preview.files.len(), "changed file");
        Ok(Planned {
            preview: Preview {
                summary: format!("Commit {changed} in {} with message '{subject}'.", workspace.repo.name),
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
}

pub(super) fn checked_message(message: &str) -> OrAnswer<String> {
    let message = message.trim();
    if message.is_empty() || message.contains('\0') || message.len() > LONGEST_MESSAGE {
        return Err(Answer::refused(format!("`message` must be text of 1 to {LONGEST_MESSAGE} bytes")));
    }
    Ok(message.into())
}

/// What the person should know of a commit, beside its files.
pub(super) fn circumstances(preview: &CommitPreview) -> Vec<String> {
    let mut warnings = Vec::new();
    if !preview.hooks.is_empty() {
        warnings.push(format!("These hooks will run: {}.", preview.hooks.join(", ")));
    }
    warnings.extend(preview.operation.map(|operation| format!("This commit is part of a {operation} in progress.")));
    warnings.extend(preview.branch.is_none().then(|| "HEAD is detached, so the commit will be on no branch.".into()));
    warnings
}

pub(super) fn diff(file: &CommitFile) -> FileDiff {
    let [old, new] =
        [&file.old, &file.new].map(|side| if let Content::Bytes(bytes) = side { Some(&bytes[..]) } else { None });
    let diff = if file.old == Content::NotShown || file.new == Content::NotShown {
        uncompared(file.path.to_string(), file.old != Content::Absent, file.new != Content::Absent)
    } else {
        file_diff(file.path.to_string(), old, new)
    };
    let note = file.modes.as_ref().map(|(old, new)| format!("Its mode changes from {old} to {new}."));
    FileDiff { note: joined(note, diff.note.clone()), ..diff }
}

impl Action for Commit {
    fn command_line(&self) -> Option<&str> {
        Some("git commit")
    }

    fn apply(&self, work: &Execution) -> OrAnswer<Answer> {
        let (workspace, timeout) = (&work.workspace, work.workspace.command_timeout());
        match self.git.commit(
            &work.permit,
            workspace.sandbox.root(),
            &self.preview,
            &self.message,
            &workspace.hidden,
            timeout,
            work.stop,
        ) {
            Ok(made) => Ok(Answer::new(AnswerStatus::Done, format!("Committed {} {}", made.short_id, made.subject))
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
        Self::new(
            if matches!(error, GitError::Stale) { AnswerStatus::Stale } else { AnswerStatus::Refused },
            error.to_string(),
        )
    }
}

/// Where `core.hooksPath` has put the project's hooks among its files, if it has.
pub fn hooks_folder(workspace: &Workspace) -> Option<SafePath> {
    let root = workspace.sandbox.root();
    let hooks = Git::find(workspace.actions.environment()).ok()?.hooks_dir(root)?;
    let hooks = dunce::canonicalize(&hooks).unwrap_or(hooks);
    workspace.resolve(hooks.strip_prefix(root).ok()?.to_str()?, Last::Follow).ok()
}
