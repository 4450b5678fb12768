//! What a tool would destroy, weighed against what Belay holds.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use belay_assistants::PRODUCTS;
use belay_guard::{Danger, Dialect, Effect, Holding, Holdings, Surroundings, foresee, is_disposable, real_path, weigh};

use crate::{
    api::{HookMoment, HookReport},
    app::Engine,
    repos::Repo,
};

/// The assistant waits meanwhile, and its hook gives up after three seconds.
const LONGEST_LOOK: Duration = Duration::from_millis(1500);
/// For handing in what was found by then.
const LAST_GRACE: Duration = Duration::from_millis(500);
/// In a project's own settings, this key switches off the person's hooks too.
const HOOKS_SWITCH: &str = "disableAllHooks";

/// Each look reads the settings and takes two locks, so for `rm *.o` one look at the repository's root is quicker.
const MOST_NARROW_LOOKS: usize = 8;

/// What history and the spares hold.
struct Held<'a> {
    engine: &'a Engine,
    by_repo: RefCell<BTreeMap<i64, Findings>>,
}

#[derive(Default)]
struct Findings {
    looked_into: Vec<PathBuf>,
    at_risk: BTreeSet<PathBuf>,
}

impl<'a> Held<'a> {
    fn new(engine: &'a Engine) -> Self {
        Self { engine, by_repo: RefCell::default() }
    }

    fn look_into(&self, repo: &Repo, path: &Path, findings: &mut Findings) {
        if findings.looked_into.is_empty()
            && let Err(error) = repo.present().and_then(|_| self.engine.losses.refresh_for_step(repo))
        {
            // What could not be stored shows as at risk.
            tracing::debug!(%error, "could not bring history and spares up to date for the guard");
        }
        let start = if findings.looked_into.len() < MOST_NARROW_LOOKS { path } else { &repo.root };
        findings.at_risk.extend(self.engine.losses.at_risk(repo, start).into_iter().map(|risk| risk.path));
        findings.looked_into.push(start.into());
    }
}

impl Holdings for Held<'_> {
    fn holding(&self, path: &Path, _: &fs::Metadata) -> Holding {
        let Some(repo) = self.engine.repos.holding(path) else { return Holding::Outside };
        let mut by_repo = self.by_repo.borrow_mut();
        let findings = by_repo.entry(repo.id).or_default();
        if !findings.looked_into.iter().any(|start| path.starts_with(start)) {
            self.look_into(&repo, path, findings);
        }
        let at_risk = &findings.at_risk;
        let holds_one = at_risk.range(path.to_owned()..).next().is_some_and(|risk| risk.starts_with(path));
        if holds_one || path.ancestors().any(|folder| at_risk.contains(folder)) {
            Holding::NotAll
        } else {
            Holding::All
        }
    }

    fn roots(&self) -> Vec<PathBuf> {
        self.engine.repos.all().iter().map(|repo| repo.root.clone()).collect()
    }
}

pub fn cwd_of(report: &HookReport) -> PathBuf {
    let given = report.shell.as_ref().map(|shell| &shell.cwd);
    given.or(report.event.folders.first()).cloned().unwrap_or_default()
}

/// The repository in which the conversation works.
pub fn repo_of(engine: &Engine, report: &HookReport) -> Option<Arc<Repo>> {
    report.event.folders.iter().find_map(|folder| engine.repos.holding(&real_path(folder)))
}

fn surroundings(engine: &Engine, report: &HookReport) -> Surroundings {
    let variables = report.shell.as_ref().map(|shell| shell.variables.clone()).unwrap_or_default();
    let user_home = engine.options.machine.user_home.clone();
    let named = ["TMPDIR", "TEMP"].iter().filter_map(|name| variables.get(*name)).map(PathBuf::from);
    let usual = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()];
    let temporary = named.chain(usual).filter(|folder| folder.is_absolute() && *folder != user_home).collect();
    let deadline = Instant::now() + LONGEST_LOOK;
    Surroundings { cwd: cwd_of(report), user_home, variables, temporary, protected: Vec::new(), deadline }
}

fn protected(engine: &Engine) -> Vec<PathBuf> {
    let (machine, home) = (&engine.options.machine, engine.home());
    let guarded = PRODUCTS.iter().filter(|product| product.guarding().is_some());
    let hooks = guarded.flat_map(|product| product.hook_files(machine)).filter(|file| file.exists());
    hooks.chain([home.data_dir().into(), home.config_dir().into(), machine.program.clone()]).collect()
}

fn effects(engine: &Engine, report: &HookReport, surroundings: &Surroundings) -> Vec<Effect> {
    match &report.event.moment {
        HookMoment::BeforeCommand { command } => {
            let is_powershell = report.shell.as_ref().is_some_and(|shell| shell.is_powershell);
            foresee(command, if is_powershell { Dialect::PowerShell } else { Dialect::Bash }, surroundings)
        }
        HookMoment::BeforeEdit { paths } => {
            let machine = &engine.options.machine;
            let effect = |path: &PathBuf| {
                // What an edit replaces is in the conversation. An assistant's own folder holds its plans and notes.
                let mut edits = report.edits.iter().filter(|edit| edit.path == *path).peekable();
                let is_partial = edits.peek().is_some() && edits.all(|edit| edit.old_text.is_some());
                let is_its_own = PRODUCTS.iter().any(|product| path.starts_with(product.folder(machine)));
                if is_partial || is_its_own {
                    Effect::Alter(real_path(path))
                } else {
                    Effect::Overwrite(real_path(path))
                }
            };
            let switches_off = report.edits.iter().any(|edit| {
                edit.new_text.contains(HOOKS_SWITCH) && edit.path.extension().is_some_and(|ending| ending == "json")
            });
            let harm =
                switches_off.then(|| Effect::Harm("May switch off Belay's hooks, and its guard with them.".into()));
            paths.iter().map(effect).chain(harm).collect()
        }
        _ => Vec::new(),
    }
}

pub fn of(engine: &Engine, report: &HookReport) -> Vec<Danger> {
    let mut surroundings = surroundings(engine, report);
    let effects = effects(engine, report, &surroundings);
    if effects.is_empty() {
        return Vec::new();
    }
    surroundings.protected = protected(engine);
    let may_destroy = effects.iter().any(|effect| !matches!(effect, Effect::Overwrite(_) | Effect::Alter(_)));
    let (its_engine, deadline) = (engine.clone(), surroundings.deadline + LAST_GRACE);
    let (sender, weighed) = crossbeam_channel::bounded(1);
    // A repository that is busy would otherwise keep the answer back until the hook had let the command through.
    engine.threads.spawn("guard", move || drop(sender.send(weigh(&effects, &surroundings, &Held::new(&its_engine)))));
    let dangers = weighed.recv_deadline(deadline).ok();
    dangers.unwrap_or_else(|| Vec::from_iter(may_destroy.then(|| Danger::Unclear("this command".into()))))
}

/// Takes spares of what a tool is about to destroy outside the watched folders, whatever the guard's level.
pub fn hold_elsewhere(engine: &Engine, report: &HookReport) {
    let (surroundings, held) = (surroundings(engine, report), Held::new(engine));
    let doomed = effects(engine, report, &surroundings).into_iter().filter_map(|effect| match effect {
        Effect::Delete(path) | Effect::Overwrite(path) => Some(path),
        _ => None,
    });
    let is_worth_holding = |path: &PathBuf| {
        path.symlink_metadata().is_ok()
            && engine.repos.holding(path).is_none()
            && !is_disposable(path, &surroundings, &held)
    };
    let paths: Vec<_> = doomed.filter(is_worth_holding).collect();
    if !paths.is_empty()
        && let Some(repo) = repo_of(engine, report)
    {
        engine.losses.hold_elsewhere(&repo, &paths);
    }
}
