//! Changes from the file or the command line that let assistants do more, and so wait for a click in the window.

use belay_gate::{Call, Digest, random_hex};
use jiff::SignedDuration;
use serde_json::json;

use super::{Answer, AnswerStatus, Approver, OpenRequest, Requests, Shown, queue::Queued, request::Subject};
use crate::{
    Error, Result,
    api::{Access, Caller, Front, GuardLevel, Mode, Preview, ToolSet},
    settings::Widening,
};

/// Whether what this caller asks for must wait for the window, where an assistant with a shell cannot click.
pub fn needs_click(front: Front, caller: Caller) -> bool {
    front == Front::Desktop && caller != Caller::Window
}

#[derive(Debug, Clone)]
pub enum Consent {
    Settings(Vec<Widening>),
    Client { name: String, access: Access },
    Guard { name: String, level: GuardLevel },
}

/// At most one consent waits about each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConsentTopic<'a> {
    Settings,
    Client(&'a str),
    Guard(&'a str),
}

impl Consent {
    fn source(&self) -> &'static str {
        match self {
            Self::Settings(_) => "config.toml",
            Self::Client { .. } | Self::Guard { .. } => "the command line",
        }
    }

    fn topic(&self) -> ConsentTopic<'_> {
        match self {
            Self::Settings(_) => ConsentTopic::Settings,
            Self::Client { name, .. } => ConsentTopic::Client(name),
            Self::Guard { name, .. } => ConsentTopic::Guard(name),
        }
    }

    fn summary(&self) -> String {
        match self {
            Self::Settings(widenings) => {
                let changes: Vec<_> = widenings.iter().map(ToString::to_string).collect();
                format!("Change the settings to {}.", changes.join(", and "))
            }
            Self::Client { name, access } => format!("Let {name} {}.", describe(access)),
            Self::Guard { name, level: GuardLevel::Off } => format!("Switch off the guard of {name}."),
            Self::Guard { name, .. } => format!("Lower the guard of {name}, so that it asks only about losses."),
        }
    }
}

/// Completes "Let NAME …".
fn describe(access: &Access) -> String {
    let power = match access.mode {
        Mode::Chat => "write and run commands without your click",
        Mode::Click => "ask to write and run commands",
        Mode::ReadOnly => "read",
    };
    let tools = if access.tools == ToolSet::History { ", with the history tools only" } else { "" };
    format!("{power}, in {}{tools}", access.repos.as_ref().map_or("every repository".into(), |repos| repos.join(", ")))
}

fn is_about<A>(queued: &Queued<A>, topic: ConsentTopic<'_>) -> bool {
    queued.action.consent().is_some_and(|consent| consent.topic() == topic)
}

impl<A> Requests<A> {
    /// Replaces whatever waited about the same topic, so a click never approves an outdated text.
    pub fn ask_consent(&self, consent: Consent) -> Result<()> {
        let mut queue = self.queue.lock();
        let outdated = Answer::new(AnswerStatus::Stale, "A later change replaced it.");
        self.withdraw(&mut queue, &outdated, |queued| is_about(queued, consent.topic()));
        if matches!(&consent, Consent::Settings(widenings) if widenings.is_empty()) {
            return Ok(());
        }
        let call = Call::new(consent.source(), "settings", "", &json!({ "change": random_hex::<8>() }));
        let warning = format!("This came from {}. If you did not do it, an assistant may have.", consent.source());
        let preview = Preview { summary: consent.summary(), warnings: vec![warning], ..Preview::default() };
        let shown = Shown { preview, can_undo: true, ..Shown::default() };
        let request = OpenRequest::new(Subject::Consent(consent), shown, Approver::Person);
        let issued = queue.tokens.issue(
            call.clone(),
            Digest::of(b""),
            request.clone(),
            self.clock.timestamp(),
            SignedDuration::MAX,
        );
        issued.map_err(|_| Error::new("too many changes wait for a click").next("Answer them in Belay's window."))?;
        self.audit.record_anyway(&call, "requested", request.summary(), "");
        self.publish(&queue);
        Ok(())
    }

    /// Says what waits for a click about this.
    pub fn consent_about(&self, topic: ConsentTopic<'_>) -> Option<String> {
        let queue = self.queue.lock();
        let queued = queue.tokens.iter().find(|queued| is_about(queued, topic))?;
        Some(format!("Waits for a click in Belay's window: {}", queued.action.summary()))
    }

    pub fn withdraw_consent_about(&self, topic: ConsentTopic<'_>) {
        let outdated = Answer::new(AnswerStatus::Stale, "The client was changed or removed.");
        self.withdraw(&mut self.queue.lock(), &outdated, |queued| is_about(queued, topic));
    }
}
