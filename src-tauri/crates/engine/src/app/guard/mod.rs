//! Holds up an assistant's own tool until the person has answered, where its guard's level calls for that.

mod dangers;
mod level;
mod prompt;

use std::time::Duration;

pub use dangers::hold_elsewhere;
pub use level::{check_level, set_level};
use parking_lot::Mutex;

use super::Engine;
use crate::{
    Result,
    api::{AwaitGuard, GuardAnswer, GuardLevel, GuardTool, HookEvent, HookMoment},
    requests::Decision,
};

/// A hook asks again this often, which shows that it still waits.
const ONE_WAIT: Duration = Duration::from_millis(500);
/// More than the queue holds. Those of a conversation that never ends are dropped, oldest first.
const MOST_REMEMBERED: usize = 200;

/// The tools of running turns that the person was asked about.
#[derive(Default)]
pub struct AskedTools(Mutex<Vec<AskedTool>>);

struct AskedTool {
    token: String,
    event: HookEvent,
    /// It is the assistant's own question, which can be answered there too.
    is_question: bool,
    is_approved: bool,
}

impl AskedTool {
    /// Whether the assistant has gone past this tool.
    fn is_settled_by(&self, later: &HookEvent) -> bool {
        use HookMoment::*;
        self.event.conversation == later.conversation
            && match (&self.event.moment, &later.moment) {
                (BeforeCommand { command: asked }, AfterCommand { command, .. }) => asked == command,
                (BeforeEdit { paths: asked }, AfterEdit { paths }) => asked == paths,
                (_, Prompt { .. } | EndOfTurn { .. } | End) => self.is_question || self.is_approved,
                _ => false,
            }
    }
}

pub fn guard_tool(engine: &Engine, request: GuardTool) -> Result<GuardAnswer> {
    let GuardTool { client, report, is_question } = request;
    let least = if is_question { GuardLevel::All } else { GuardLevel::Loss };
    let guarding = belay_assistants::named(&report.event.assistant).and_then(|sender| sender.guarding());
    let (Some(guarding), true) = (guarding, engine.db.guard_of(&client)? >= least) else {
        return Ok(GuardAnswer::Silent);
    };
    // The person has just approved this very tool, as a loss. One click answers the assistant's question too.
    let is_it = |asked: &mut AskedTool| is_question && asked.is_approved && asked.event == report.event;
    if engine.asked_tools.0.lock().extract_if(.., is_it).next().is_some() {
        return Ok(GuardAnswer::Approved);
    }
    let dangers = dangers::of(engine, &report);
    if dangers.is_empty() && !is_question {
        return Ok(GuardAnswer::Silent);
    }
    let Some((kind, shown)) = prompt::shown(engine, &client, &report, &dangers) else { return Ok(GuardAnswer::Silent) };
    let loss = (!dangers.is_empty()).then(|| prompt::sentences(engine, &dangers).join(" "));
    let confirm_token = match engine.requests.put(&client, kind, shown, guarding.longest_wait) {
        Ok(token) => token,
        Err(error) if is_question => return Err(error),
        // A full queue or a full disk must not let a loss through.
        Err(error) => {
            let told = format!("Belay could not ask the person: {}. {}", error.message, loss.unwrap_or_default());
            return Ok(GuardAnswer::Denied { told });
        }
    };
    let mut asked = engine.asked_tools.0.lock();
    if asked.len() >= MOST_REMEMBERED {
        asked.remove(0);
    }
    asked.push(AskedTool { token: confirm_token.clone(), event: report.event, is_question, is_approved: false });
    Ok(GuardAnswer::Waiting { confirm_token, loss })
}

pub fn await_guard(engine: &Engine, AwaitGuard { confirm_token }: AwaitGuard) -> Result<GuardAnswer> {
    Ok(match engine.requests.decision_within(&confirm_token, ONE_WAIT)? {
        None => GuardAnswer::Waiting { confirm_token, loss: None },
        Some(Decision::Approved) => {
            for asked in engine.asked_tools.0.lock().iter_mut().filter(|asked| asked.token == confirm_token) {
                asked.is_approved = !asked.is_question;
            }
            GuardAnswer::Approved
        }
        Some(Decision::Denied(told)) => GuardAnswer::Denied { told },
        Some(Decision::Unanswered) => GuardAnswer::Unanswered,
    })
}

/// Takes out of the queue what this event shows to have been answered in the assistant.
pub fn note_event(engine: &Engine, event: &HookEvent) {
    let settled: Vec<_> = engine.asked_tools.0.lock().extract_if(.., |asked| asked.is_settled_by(event)).collect();
    settled.iter().for_each(|asked| engine.requests.give_up(&asked.token));
}
