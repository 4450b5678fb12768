//! The owner's commit of one session's or one turn's changes, and of nothing else that the files hold.

use std::time::Duration;

use belay_git::{Git, GitError, PatchPreview};
use belay_history::RepoPath;
use jiff::Timestamp;

use super::{
    action::{Action, Effect, Execution, Planned, fingerprint},
    changes::unlisted,
    commit::{checked_message, circumstances, diff},
    undo::{self, Patch},
    workspace::Workspace,
};
use crate::{
    Result,
    api::{LeftOut, Moment, Preview},
    reads::diffs::MOST_FILES,
    requests::{Answer, AnswerStatus, OrAnswer},
    sessions::Work,
    text::{clip, counted, one_line},
};

/// What `git log --oneline` and most forges show whole.
const LONGEST_SUBJECT: usize = 69;
/// A draft is there to be read before it is used.
const LONGEST_DRAFTED_BODY: usize = 2000;

pub struct WorkCommit {
    work_id: String,
    git: Git,
    patch: PatchPreview,
    pub preview: Preview,
    pub message: String,
}

impl WorkCommit {
    pub fn draft(workspace: &Workspace, work: &Work) -> OrAnswer<Self> {
        let (reads, repo, store) = (workspace.reads, workspace.repo, workspace.recorder.store());
        let standing = Patch::of(reads, repo, work, workspace.now, &[])?.standing(&store, workspace.now)?;
        let git = Git::find(workspace.actions.environment())?;
        let patch =
            git.preview_patch(workspace.sandbox.root(), standing.patches, undo::apply, workspace.command_timeout())?;

        let (commit, noun) = (&patch.commit, if work.turn.is_some() { "turn" } else { "session" });
        let summary = match (commit.files.len(), &commit.branch) {
            (0, _) => format!("None of this {noun}'s changes is left to commit."),
            (files, branch) => format!(
                "Commit this {noun}'s changes in {}{}. All other work stays uncommitted.",
                counted(files, "file"),
                branch.as_ref().map_or(String::new(), |branch| format!(" to {branch}"))
            ),
        };
        let mut warnings = [unlisted(commit.files.len()), circumstances(commit)].concat();
        warnings.extend(work.end().is_none().then(|| format!("The {noun} is still open, so more may follow.")));
        let taken_back = standing.taken_back.iter().map(|path| (path, "what was taken back since is left out"));
        let unrecorded = written_unrecorded(workspace, work);
        let unrecorded =
            unrecorded.iter().map(|path| (path, "it was written meanwhile, but history does not record it"));
        let left_alone =
            taken_back.chain(unrecorded).chain(patch.left_out.iter().map(|(path, reason)| (path, *reason)));
        let preview = Preview {
            summary,
            files: commit.files.iter().take(MOST_FILES).map(diff).collect(),
            warnings,
            left_alone: left_alone.map(|(path, why)| LeftOut { path: path.to_string(), reason: why.into() }).collect(),
            uncertain: standing.uncertain,
            ..Preview::default()
        };
        Ok(Self { work_id: work.id(), git, patch, preview, message: drafted_message(workspace, work)? })
    }

    /// Changes with the commit's content, its branch, its parent and its hooks.
    pub fn fingerprint(&self) -> &str {
        &self.patch.commit.fingerprint
    }

    /// `shown` is the fingerprint of the draft that the person saw.
    pub fn planned(self, message: &str, shown: &str) -> OrAnswer<Planned> {
        if self.fingerprint() != shown {
            return Err(GitError::Stale.into());
        } else if self.preview.files.is_empty() {
            return Err(Answer::refused(self.preview.summary));
        }
        // By the id `forget` finds the audit log's entry, which quotes the commit's subject.
        let summary =
            format!("Commit the changes of {} in {}.", self.work_id, counted(self.patch.commit.files.len(), "file"));
        Ok(Planned {
            preview: Preview { summary, ..self.preview.clone() },
            effect: Effect::Commit,
            fingerprint: fingerprint(&shown),
            can_undo: false,
            grantable: None,
            action: Box::new(Self { message: checked_message(message)?, ..self }),
        })
    }
}

/// The files that history leaves out, such as large ones, and that were last written during the work.
fn written_unrecorded(workspace: &Workspace, work: &Work) -> Vec<RepoPath> {
    // A file's time may be rounded down, to two seconds at worst.
    let during = work.start().1.minus(Duration::from_secs(2))..=work.end().map_or(Moment(i64::MAX), |(_, time)| time);
    let is_written = |path: &RepoPath| {
        let file = workspace.repo.root.join(path.to_path()).metadata().ok().filter(|file| file.is_file());
        let written = file.and_then(|file| Timestamp::try_from(file.modified().ok()?).ok());
        written.is_some_and(|time| during.contains(&time.into()))
    };
    workspace.recorder.status().left_out.into_iter().map(|(path, _)| path).filter(is_written).collect()
}

/// What was asked for is the subject, and what the assistant said of its work is the body.
fn drafted_message(workspace: &Workspace, work: &Work) -> Result<String> {
    let (asked, said) = match &work.turn {
        Some(turn) => (turn.prompt.as_deref(), vec![turn.closing_words.clone()]),
        None => {
            let words = workspace.reads.db.turns(work.session.number)?.into_iter().map(|turn| turn.closing_words);
            (Some(&*work.session.goal), words.chain([work.session.notes.clone()]).collect())
        }
    };
    let body = said.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
    let subject = one_line(asked.unwrap_or(&body).trim().lines().next().unwrap_or_default(), LONGEST_SUBJECT);
    Ok(format!("{}\n\n{}", subject.trim_end_matches('.'), clip(&body, LONGEST_DRAFTED_BODY)).trim().into())
}

impl Action for WorkCommit {
    fn apply(&self, work: &Execution) -> OrAnswer<Answer> {
        let (root, timeout) = (work.workspace.sandbox.root(), work.workspace.command_timeout());
        let made = self.git.commit_patch(&work.permit, root, &self.patch, &self.message, timeout, work.stop)?;
        let done = format!("Committed {} “{}”.", made.short_id, made.subject);
        Ok(Answer::new(AnswerStatus::Done, [vec![done], made.warnings].concat().join(" "))
            .with("commit", made.id)
            .with("output", made.output))
    }
}
