//! `git_command`, and the owner's `belay git`.

use std::time::Duration;

use base64::{Engine as _, engine::general_purpose::STANDARD};
use belay_gate::{Text, spell_bytes};
use belay_git::{Command, GitError, Output, Reader, Source};
use belay_history::Hidden;

use super::{
    Budget, Edge, ReadCall, ReadTool, Reading, Reads, blame, cut_hunk, encodings::NOT_UTF8, long_lines, view::View,
};
use crate::{
    Error, Result,
    api::{GitOutput, RunGit},
    repos::Repo,
    schema::{Argument, Shape, tool},
    text,
};

/// Most clients abandon a call after 60 s, and would never see a later answer.
const TIME_LIMIT: Duration = Duration::from_secs(30);
const OWNER_TIME_LIMIT: Duration = Duration::from_secs(600);
/// How much of git's output is read where long lines, which will be cut, make up most of it.
const BYTES_WITH_LONG_LINES: usize = 32 << 20;
/// The owner's answer crosses to the command line in one piece.
const OWNER_BYTES: usize = 64 << 20;

tool! {
    /// Read-only git on Belay's history of saves: log, diff, show, blame, grep, status, shortlog, ls-files, ls-tree,
    /// cat-file, rev-list, rev-parse, describe, show-branch, branch, tag. HEAD has a commit per group of saves; --all
    /// shows every save; `diff REV` compares with the files now.
    #[tool("git_command", Read)]
    pub struct GitCommand {
        /// Such as: diff HEAD~5 --stat
        command: String,
        /// project: the project's own git repository
        source: Option<Repository>,
    }
}

/// Which of the two a command reads.
#[derive(PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Repository {
    History,
    Project,
}

impl Argument for Repository {
    const SHAPE: Shape = Shape::OneOf(&["history", "project"]);
}

impl ReadTool for GitCommand {
    fn read(self, call: &ReadCall<'_>) -> Result<Reading> {
        let Self { command, source } = self;
        let is_ascii = command.is_ascii();
        let command = Command::parse(&command).map_err(explain)?;
        let view = View::new(call)?;
        let on_project = source == Some(Repository::Project);
        let limit = TIME_LIMIT.min(Duration::from_secs(call.reads.settings.config().projects.command_timeout_seconds));
        // Text takes up to twice the room in UTF-16 or with CRLF, and must still fill the budget.
        let max_bytes = 2 * view.budget.bytes() + 4;
        let read = |max_bytes| run(call.reads, call.repo, &command, on_project, Some(&view.hidden), max_bytes, limit);
        let mut output = read(max_bytes)?;
        let has_long_line = |text: &str| text.lines().any(|line| long_lines::is_long(line, view.budget));
        if output.cut && text::decode(&output.stdout).is_some_and(|text| has_long_line(&text)) {
            output = read(max_bytes.max(BYTES_WITH_LONG_LINES))?;
        }
        let tips = view.present.tips;
        if !on_project && tips.head != tips.now {
            output.notes.push(
                "HEAD is behind `now`, which has the latest saves; `diff HEAD` or `log --all` shows them.".into(),
            );
        }
        if spelt_out(&output).is_some() {
            output.notes.push(NOT_UTF8.into());
        } else if output.said_no && !is_ascii {
            output.notes.push("Letters outside ASCII match only in files that are UTF-8.".into());
        }
        let notes: String = output.notes.iter().map(|note| format!("[{note}]\n")).collect();
        let mut whole_file_bytes = 0;
        for path in output.files.iter().take(view.budget.bytes() / 80) {
            whole_file_bytes += call.repo.root.join(path).symlink_metadata().map_or(0, |file| file.len());
        }
        Ok(view.answer(shape(&output, view.budget.after(&notes)) + &notes, whole_file_bytes))
    }
}

/// The output, if it is text but not UTF-8.
fn spelt_out(output: &Output) -> Option<String> {
    let text = Text::decode(&output.stdout).ok()?;
    let is_only_cut = output.cut && str::from_utf8(text.body()).is_err_and(|error| error.error_len().is_none());
    (!text.is_unicode() && !is_only_cut).then(|| spell_bytes(text.body()).into_owned())
}

fn shape(output: &Output, budget: Budget) -> String {
    let Some(text) = spelt_out(output).map(Into::into).or_else(|| text::decode(&output.stdout)) else {
        let least = if output.cut { "more than " } else { "" };
        return format!("The output is binary ({least}{} bytes), so it is not shown.\n", output.stdout.len());
    };
    let text = text.replace("\r\n", "\n");
    if text.is_empty() {
        return if output.notes.is_empty() { "(no output)\n" } else { "" }.into();
    }
    let text = if text.ends_with('\n') { text } else { text + "\n" };
    if text.len() <= budget.bytes() {
        return text;
    }
    let text: String = text.lines().flat_map(|line| [long_lines::shortened(line, budget), "\n".into()]).collect();
    if text.len() <= budget.bytes() && !output.cut {
        return text;
    }
    let mut files = String::new();
    if !output.files.is_empty() {
        let heading = format!("The whole covers {}:\n", text::counted(output.files.len(), "file"));
        let rest = |shown| format!("{} more; --name-only lists them", output.files.len() - shown);
        files = heading.clone() + &budget.thirds(2).after(&heading).list(&output.files, rest);
    }
    let advice = "The rest is left out. Narrow the command (-n, --skip, --stat, -- PATH), or raise max_tokens.";
    let text = if text.len() <= budget.after(&files).bytes() { format!("{text}[{advice}]\n") } else { text };
    let text = budget.after(&files).cut(text, advice);
    if files.is_empty() { text } else { cut_hunk::recounted(text) + &files }
}

impl Reads {
    pub fn owner_git(&self, request: RunGit) -> Result<GitOutput> {
        let repo = self.repos.named(&request.repo)?;
        // One word is a whole command in quotes, as an assistant would send it.
        let command = match &request.args[..] {
            [line] => Command::parse(line),
            words => Command::from_words(words),
        };
        let command = command.map_err(explain)?;
        let note = repo.present()?.note;
        let mut output = run(self, &repo, &command, request.project, None, OWNER_BYTES, OWNER_TIME_LIMIT)?;
        output.notes.extend(note);
        if output.cut {
            let git_dir = repo.git_dir.display();
            output.notes.push(format!("Cut after {} MB; `git --git-dir {git_dir}` has no limit.", OWNER_BYTES >> 20));
        }
        let stderr = output.notes.iter().map(|note| format!("{note}\n")).collect();
        Ok(GitOutput {
            stdout: STANDARD.encode(output.stdout),
            stderr,
            exit_code: i32::from(output.cut || output.said_no),
        })
    }
}

fn run(
    reads: &Reads,
    repo: &Repo,
    command: &Command,
    on_project: bool,
    hidden: Option<&Hidden>,
    max_bytes: usize,
    timeout: Duration,
) -> Result<Output> {
    let store = repo.store()?;
    let ids = |name: &str| {
        let present = match name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            true => store.renamed(&name.to_ascii_lowercase()).map_err(Error::from),
            // A file's name may start like a session's id.
            false if !name.contains("@{") && reads.sessions.find_work(name).is_ok_and(|found| found.is_none()) => {
                Ok(None)
            }
            false => reads.resolve_stored(repo, name, Edge::End).map(|point| Some(point.snapshot)),
        };
        present.map(|id| id.map(|id| id.to_string())).map_err(|error| error.to_string())
    };
    let source = match on_project {
        true => Source::Project { root: &repo.root },
        false => Source::History { git_dir: &repo.git_dir, ids: &ids },
    };
    let mut output = reads.git.read(Reader { source, hidden, max_bytes, timeout }, command).map_err(explain)?;
    if !on_project {
        output.notes.extend(command.revisions().find_map(|revision| reads.note_on_main(repo, revision)));
    }
    if let Some(path) = output.blamed.as_ref().filter(|_| !on_project) {
        output.stdout = blame::with_authors(reads, repo, path, &output.stdout)?;
    }
    Ok(output)
}

fn explain(error: GitError) -> Error {
    let described = Error::new(text::clip(&error.to_string(), 1000));
    match error {
        GitError::TimedOut { .. } => described.next("Narrow it with -n, --since or `-- PATH`."),
        GitError::Failed { .. } => described.next("Correct the command, and call again."),
        _ => described,
    }
}
