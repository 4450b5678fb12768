//! One request, from its preview to its end.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, Instant},
};

use belay_gate::{Excerpt, GrantCover, Stop};
use parking_lot::Mutex;

use super::Consent;
use crate::{
    Error, Result,
    api::{Event, Preview},
    events::Events,
    repos::Repo,
    text::visible,
};

/// What is kept of a program's output: an answer of 4,000 tokens has room for it.
pub const OUTPUT_BYTES: usize = 12_000;
/// A flood of output must not become a flood of events.
const OUTPUT_EVENT_GAP: Duration = Duration::from_millis(200);

/// What the person is shown.
#[derive(Default)]
pub struct Shown {
    pub preview: Preview,
    pub can_undo: bool,
    /// The grant that would cover this.
    pub grantable: Option<GrantCover>,
    pub repo: Option<Arc<Repo>>,
    pub branch: Option<String>,
    /// The goal of the asker's open session.
    pub task: Option<String>,
}

/// Who approves an action, by the mode that its client was in when it asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Approver {
    Person,
    /// In `chat` mode the assistant asks the person itself.
    Assistant,
}

/// What follows from a yes.
pub(super) enum Subject<A> {
    /// Belay carries it out, once the asker comes back with the token.
    Action(A),
    /// The room above applies it at once. It waits until it is answered.
    Consent(Consent),
    /// Nothing in Belay: the asker learns the answer, and acts by itself.
    Question,
}

pub struct OpenRequest<A> {
    pub shown: Shown,
    pub stop: Stop,
    pub(super) subject: Subject<A>,
    pub(super) approver: Approver,
    pub(super) leave_out: Mutex<Vec<String>>,
    pub(super) under_grant: AtomicBool,
    pub(super) announced: AtomicBool,
    /// For a question whose asker comes back again and again: when it last did.
    pub(super) asker_seen: Mutex<Option<Instant>>,
    /// A running program's output, and when the fronts were last told of more.
    output: Mutex<(Excerpt, Option<Instant>)>,
}

impl<A> OpenRequest<A> {
    pub fn for_action(action: A, shown: Shown, approver: Approver) -> Arc<Self> {
        Self::new(Subject::Action(action), shown, approver)
    }

    pub(super) fn new(subject: Subject<A>, mut shown: Shown, approver: Approver) -> Arc<Self> {
        for sentence in
            shown.preview.warnings.iter_mut().chain(&mut shown.preview.heading).chain([&mut shown.preview.summary])
        {
            *sentence = visible(sentence);
        }
        let (stop, leave_out, under_grant, announced, asker_seen) = Default::default();
        let output = Mutex::new((Excerpt::new(OUTPUT_BYTES), None));
        Arc::new(Self { shown, stop, subject, approver, leave_out, under_grant, announced, asker_seen, output })
    }

    /// None for a request that Belay does not carry out.
    pub fn action(&self) -> Option<&A> {
        if let Subject::Action(action) = &self.subject { Some(action) } else { None }
    }

    pub(super) fn consent(&self) -> Option<&Consent> {
        if let Subject::Consent(consent) = &self.subject { Some(consent) } else { None }
    }

    pub fn summary(&self) -> &str {
        &self.shown.preview.summary
    }

    /// The files that the person took out of a `choosable` preview.
    pub fn left_out(&self) -> Vec<String> {
        self.leave_out.lock().clone()
    }

    /// Checks the person's choice of files. A name that matches nothing would otherwise change the file that was meant.
    pub(super) fn check_choice(&self, leave_out: &[String]) -> Result<()> {
        let preview = &self.shown.preview;
        let choosable: std::collections::HashSet<_> =
            preview.files.iter().filter(|_| preview.choosable).map(|file| &file.path).collect();
        match leave_out.iter().find(|path| !choosable.contains(path)) {
            Some(path) => Err(Error::new(format!("{path} is not a file that can be left out of this request"))),
            None => Ok(()),
        }
    }

    /// Adds to the output or progress that the person sees while it runs.
    pub fn show(&self, events: &Events, bytes: &[u8]) {
        let (output, told) = &mut *self.output.lock();
        output.push(bytes);
        if told.is_none_or(|told| told.elapsed() > OUTPUT_EVENT_GAP) {
            *told = Some(Instant::now());
            events.emit(Event::Requests);
        }
    }

    pub(super) fn output(&self) -> String {
        self.output.lock().0.text()
    }
}
