//! Spares are refreshed before each tool call, so that what is gone after it is that call's doing.

use std::time::{Duration, Instant};

use belay_spares::{Cause, Look, Means};

use super::{Losses, keeper::Keeper, wording};
use crate::{
    Result,
    api::{HookMoment, HookReport},
    repos::Repo,
};

/// Most tool calls end within this time, and a scan meanwhile would split one loss in two.
/// An edit that takes longer has failed or was refused, of which some assistants say nothing.
const SHORT_STEP: Duration = Duration::from_secs(10);
/// Assistants end a command after ten minutes at most.
const LONGEST_COMMAND: Duration = Duration::from_secs(600);

/// The same before and after one tool call.
#[derive(Clone, PartialEq, Eq)]
pub struct StepKey {
    conversation: String,
    call: String,
}

impl StepKey {
    pub fn of(report: &HookReport) -> Self {
        let call = match (&report.step, &report.event.moment) {
            (Some(id), _) => id,
            (None, HookMoment::BeforeCommand { command } | HookMoment::AfterCommand { command, .. }) => command,
            (None, _) => "",
        };
        Self { conversation: report.event.conversation.clone(), call: call.into() }
    }

    /// For an action of Belay's own.
    pub fn unique() -> Self {
        Self { conversation: String::new(), call: belay_gate::random_hex::<8>() }
    }
}

pub(super) struct RunningStep {
    key: StepKey,
    pub cause: Cause,
    began: Instant,
}

impl RunningStep {
    pub fn is_young(&self) -> bool {
        self.began.elapsed() < SHORT_STEP
    }

    pub fn may_still_run(&self) -> bool {
        self.is_young() || (self.cause.means == Means::Command && self.began.elapsed() < LONGEST_COMMAND)
    }
}

impl Losses {
    pub fn step_begins(&self, repo: &Repo, key: StepKey, cause: Cause) -> Result<()> {
        self.with(repo, |keeper| {
            let looked = self.look(repo, keeper, Look::Step);
            keeper.running.push(RunningStep { key, cause, began: Instant::now() });
            looked
        })
    }

    /// Gives what the assistant is to be told, if its work destroyed something.
    pub fn step_ends(&self, repo: &Repo, key: &StepKey, cause: &Cause) -> Result<Option<String>> {
        self.with(repo, |keeper| {
            let looked = self.look_after(repo, keeper, Look::Step, Some(cause));
            stop_waiting_for(keeper, |other| other == key)?;
            looked?;
            let is_own = |other: &Cause| (&other.client, &other.session) == (&cause.client, &cause.session);
            let own = keeper
                .spares
                .losses()
                .iter()
                .filter(|loss| keeper.untold.contains(&loss.id) && loss.cause.as_ref().is_some_and(is_own));
            let own: Vec<_> = own.collect();
            keeper.untold.retain(|id| own.iter().all(|loss| loss.id != *id));
            Ok((!own.is_empty()).then(|| wording::for_assistant(repo, &own, &self.settings.hidden())))
        })
    }

    /// Brings the spares up to date as far as a tool call can wait for, before the guard asks what they hold.
    pub fn refresh_for_step(&self, repo: &Repo) -> Result<()> {
        self.with(repo, |keeper| self.look(repo, keeper, Look::Step))
    }

    /// At a prompt, or at the end of a turn: none of the conversation's tool calls is running.
    pub fn between_turns(&self, repo: &Repo, conversation: &str) -> Result<()> {
        self.with(repo, |keeper| {
            let looked = self.look(repo, keeper, Look::Step);
            stop_waiting_for(keeper, |key| key.conversation == conversation).and(looked)
        })
    }
}

fn stop_waiting_for(keeper: &mut Keeper, has_ended: impl Fn(&StepKey) -> bool) -> Result<()> {
    keeper.running.retain(|step| !has_ended(&step.key));
    if keeper.running.is_empty() { Ok(keeper.spares.release_elsewhere()?) } else { Ok(()) }
}
