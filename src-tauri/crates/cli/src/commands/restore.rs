use std::path::Path;

use anyhow::{Result, bail};
use belay_engine::api::{ApplyPlan, Export, Plan, PlanRestore, PlanUndo, PlanUndoTurn};
use belay_engine::text::counted;

use super::changes::outline;
use crate::args::Consent;
use crate::output::{DIM, PLAIN, Page, short};
use crate::scope::{RepoAndPaths, absolute};
use crate::terminal::Terminal;

pub fn restore(terminal: &Terminal, words: &[String], at: String, consent: &Consent) -> Result<()> {
    let RepoAndPaths { repo, paths } = terminal.scope(words)?;
    let plan = terminal.call(PlanRestore { repo: repo.clone(), at, paths })?;
    apply(terminal, &repo, plan, Vec::new(), consent)
}

pub fn undo(
    terminal: &Terminal,
    words: &[String],
    one_turn: bool,
    leave_out: Vec<String>,
    consent: &Consent,
) -> Result<()> {
    let (scope, rest) = terminal.scope_and_rest(words)?;
    if rest.len() > 1 {
        bail!("{} is not a watched repository\n`belay status` lists them.", rest[0]);
    }
    if let Some(path) = scope.paths.first() {
        bail!("undo takes a whole repository, not {path}\nKeep files out with --leave-out, or use `belay restore`.");
    }
    let (repo, session) = (scope.repo.clone(), rest.first().cloned());
    let plan = if one_turn {
        terminal.call(PlanUndoTurn { repo, session })
    } else {
        terminal.call(PlanUndo { repo, session })
    }?;
    if let Some(stray) = leave_out.iter().find(|path| plan.preview.files.iter().all(|file| file.path != **path)) {
        bail!("the undo does not touch {stray}\nSpell the path from the repository's root, as the preview does.");
    }
    apply(terminal, &scope.repo, plan, leave_out, consent)
}

pub fn apply(terminal: &Terminal, repo: &str, plan: Plan, leave_out: Vec<String>, consent: &Consent) -> Result<()> {
    // The preview goes with the question, so that it is seen even when stdout is taken.
    let mut page = Page::default();
    outline(&mut page, &plan.preview);
    page.lines(DIM, leave_out.iter().map(|path| format!("left out: {path}")));
    page.print_to_stderr();
    consent.require("Go ahead?")?;
    let applied = terminal.call_with_progress("Writing", Some(repo), ApplyPlan { plan: plan.plan, leave_out })?;
    terminal.show(&applied, |page| {
        let repo = shell_words::quote(repo);
        page.line(PLAIN, &applied.summary);
        if !applied.paths.is_empty() {
            page.line(DIM, format_args!("To take it back: belay restore {repo} --at {}", short(&applied.before)));
        }
        if let Some(id) = &applied.rescue_to_take_back {
            page.line(DIM, format_args!("To take the rescue back: belay rescue {repo} {id}"));
        }
    })
}

pub fn export(terminal: &Terminal, words: &[String], at: String, to: &Path) -> Result<()> {
    let RepoAndPaths { repo, paths } = terminal.scope(words)?;
    let request = Export { repo: repo.clone(), at, paths, to: absolute(to)? };
    let written = terminal.call_with_progress("Writing", Some(&repo), request)?;
    terminal.show(&written, |page| {
        let files = counted(written.files, "file");
        page.line(PLAIN, format_args!("Wrote {files} of {} to {}.", short(&written.snapshot), to.display()));
        written.note.iter().for_each(|note| page.line(PLAIN, note));
    })
}
