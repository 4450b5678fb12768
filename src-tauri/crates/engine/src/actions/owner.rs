//! The owner's own restore and undo. They take an assistant's path; applying the plan is the approval.

use belay_gate::{Call, Redeemed, random_hex};
use belay_history::RepoPath;
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{action::Site, desk::Job, execute::execute, records, tools};
use crate::{
    Engine, Error, Result,
    api::{Applied, ApplyPlan, Export, Exported, Plan, PlanRestore, PlanUndo},
    reads::{self, Edge},
    sessions,
};

/// The owner's name in the audit log.
pub const OWNER: &str = "you";
/// A person may study a preview at leisure: its files are checked again anyway.
const PLAN_LIFE: SignedDuration = SignedDuration::from_hours(1);
/// Previews that were only looked at pile up, and a large one takes megabytes.
const MOST_PLANS: usize = 8;

pub fn plan_restore(engine: &Engine, PlanRestore { repo, at, paths }: PlanRestore) -> Result<Plan> {
    keep(engine, &repo, "restore", json!({ "at": at, "paths": paths }))
}

pub fn plan_undo(engine: &Engine, PlanUndo { repo, session }: PlanUndo) -> Result<Plan> {
    let last = || {
        let last = sessions::latest(engine, &*engine.repo(&repo)?, 1)?.pop();
        last.map(|session| session.id).ok_or_else(|| Error::new(format!("{repo} has had no session to undo")))
    };
    keep(engine, &repo, "undo_session", json!({ "sessionId": session.map_or_else(last, Ok)? }))
}

fn keep(engine: &Engine, repo: &str, tool: &str, arguments: Value) -> Result<Plan> {
    let repo = engine.repo(repo)?;
    let site = Site::open(engine, &repo, None).map_err(|refusal| match repo.root.is_dir() {
        true => refusal,
        false => refusal.next("`belay restore --to DIR` writes a snapshot into a new folder, which may be this one."),
    })?;
    let job = Job::new(&site, repo.clone(), tools::plan(tool, &site, arguments)?, false);
    // Each preview is a request of its own, so that applying one never spends another window's.
    let call = Call::new(OWNER, tool, &repo.name, &json!({ "preview": random_hex::<8>() }));
    let mut plans = engine.actions.plans.lock();
    let unused = plans.iter().filter(|plan| plan.state == belay_gate::State::Pending);
    let unused: Vec<_> = unused.map(|plan| plan.token.clone()).collect();
    for token in unused.iter().rev().skip(MOST_PLANS - 1) {
        plans.close(token);
    }
    let issued = plans.issue(call, job.planned.fingerprint, job.clone(), engine.now().timestamp(), PLAN_LIFE);
    Ok(Plan { plan: issued.map_err(|error| Error::caused_by(&error))?.token, preview: job.planned.preview.clone() })
}

#[expect(clippy::disallowed_methods, reason = "applying their own preview is the owner's approval")]
pub fn apply_plan(engine: &Engine, ApplyPlan { plan: token, leave_out }: ApplyPlan) -> Result<Applied> {
    let gone = || Error::new("this preview was applied already, or is too old").next("Preview it again.");
    let mut plans = engine.actions.plans.lock();
    let (call, job) = plans.get(&token).map(|plan| (plan.call.clone(), plan.action.clone())).ok_or_else(gone)?;
    job.check_choice(&leave_out)?;
    let Ok(Redeemed::Go(approved)) = plans.redeem(&token, &call, engine.now().timestamp(), |_| true) else {
        return Err(gone());
    };
    *job.leave_out.lock() = leave_out;
    drop(plans);

    // A failing database must not keep the owner from their files.
    records::audit_anyway(engine, &call, "approved", job.summary(), "");
    let done = execute(engine, approved, &token);
    engine.actions.plans.lock().close(&token);
    records::audit_anyway(engine, &call, &done.answer.status.name(), job.summary(), &done.answer.account());
    match done.before {
        Some(before) if !done.answer.is_error() => Ok(Applied {
            summary: done.answer.summary,
            before: before.to_string(),
            paths: done.paths.iter().map(ToString::to_string).collect(),
        }),
        _ => Err(done.answer.into()),
    }
}

pub fn export(engine: &Engine, Export { repo, at, paths, to }: Export) -> Result<Exported> {
    if !to.is_absolute() {
        return Err(Error::new(format!("{} is not an absolute path", to.display())));
    }
    let repo = engine.repo(&repo)?;
    let snapshot = reads::resolve(engine, &repo, &at, Edge::End)?.snapshot;
    // The folder itself may be gone, so these are checked as text only.
    let everything = paths.iter().any(|path| matches!(path.as_str(), "." | "./"));
    let paths = paths.iter().filter(|_| !everything).map(RepoPath::new).collect::<Result<Vec<_>, _>>()?;
    let files = repo.store()?.export(snapshot, &paths, &to)? as u64;
    let summary = format!("Write snapshot {} into {}.", snapshot.short(), to.display());
    records::audit_anyway(engine, &Call::new(OWNER, "restore", &repo.name, &Value::Null), "done", &summary, "");
    Ok(Exported { snapshot: snapshot.to_string(), files })
}
