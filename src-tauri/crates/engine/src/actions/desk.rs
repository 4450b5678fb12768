//! The requests that are open, the grants, and the last few requests that ended.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use belay_gate::{Call, Excerpt, Grants, Scope, State, Stop, Ticket, Tokens};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::{
    Answer, Status,
    action::{Planned, Site},
    execute::Executed,
    records::{self, Record},
};
use crate::{
    Engine, Error, Result,
    api::{Event, GrantScope, Request, RequestState},
    repos::Repo,
    text::visible,
};

/// What the window lists as recent. These also outlast a database that cannot be written.
const MOST_RECENT: usize = 40;
/// What is kept of a program's output: an answer of 4,000 tokens has room for it.
pub const OUTPUT_BYTES: usize = 12_000;
/// A flood of output must not become a flood of events.
const OUTPUT_EVENT_GAP: Duration = Duration::from_millis(200);

/// A planned action, from its preview to its result.
pub struct Job {
    pub repo: Arc<Repo>,
    /// None for the owner.
    pub client: Option<String>,
    pub planned: Planned,
    /// Whether the client was in `chat` mode when it asked.
    pub is_chat: bool,
    /// The `exclude` setting under which its paths were found to be open.
    pub exclude: Vec<String>,
    pub leave_out: Mutex<Vec<String>>,
    pub stop: Stop,
    pub under_grant: AtomicBool,
    announced: AtomicBool,
    branch: Option<String>,
    task: Option<String>,
    output: Mutex<(Excerpt, Option<Instant>)>,
}

impl Job {
    pub fn new(site: &Site, repo: Arc<Repo>, mut planned: Planned, is_chat: bool) -> Arc<Self> {
        for sentence in planned.preview.warnings.iter_mut().chain([&mut planned.preview.summary]) {
            *sentence = visible(sentence);
        }
        Arc::new(Self {
            client: site.client.map(String::from),
            planned,
            is_chat,
            exclude: site.exclude.clone(),
            leave_out: Mutex::default(),
            stop: Stop::default(),
            under_grant: false.into(),
            announced: false.into(),
            branch: repo.branch(),
            task: site.session().map(|session| session.goal),
            output: Mutex::new((Excerpt::new(OUTPUT_BYTES), None)),
            repo,
        })
    }

    pub fn summary(&self) -> &str {
        &self.planned.preview.summary
    }

    /// Checks the person's choice of files. A name that matches nothing would otherwise change the file that was meant.
    pub fn check_choice(&self, leave_out: &[String]) -> Result<()> {
        let preview = &self.planned.preview;
        match leave_out.iter().find(|path| !preview.choosable || !preview.files.iter().any(|file| file.path == **path))
        {
            Some(path) => Err(Error::new(format!("{path} is not a file that can be left out of this request"))),
            None => Ok(()),
        }
    }

    pub fn show(&self, engine: &Engine, bytes: &[u8]) {
        let (output, told) = &mut *self.output.lock();
        output.push(bytes);
        if told.is_none_or(|told| told.elapsed() > OUTPUT_EVENT_GAP) {
            *told = Some(Instant::now());
            engine.emit(Event::Requests);
        }
    }

    pub fn output(&self) -> String {
        self.output.lock().0.text()
    }
}

pub type Open = Ticket<Arc<Job>>;

#[derive(Default)]
pub struct Desk {
    pub tokens: Tokens<Arc<Job>>,
    pub grants: Grants,
    /// Newest first.
    pub recent: VecDeque<Record>,
    /// When results older than a day were last dropped.
    pub swept: Timestamp,
}

impl Desk {
    /// The grant that lets this request go ahead without a click, if there is one.
    pub fn grant_for<'a>(&self, open: &'a Open, now: Timestamp) -> Option<&'a Scope> {
        let Call { client, repo, .. } = &open.call;
        let scope =
            open.action.planned.grantable.as_ref().filter(|scope| self.grants.covers(client, repo, scope, now))?;
        // It is too late to suspend a granted command that is running, and it may yet load the edited file.
        let is_granted_command = |other: &Open| {
            other.call.repo == *repo
                && other.action.under_grant.load(Relaxed)
                && other.action.planned.grantable != Some(Scope::Edits)
        };
        (*scope != Scope::Edits || !self.tokens.iter().any(is_granted_command)).then_some(scope)
    }

    pub fn needs_click(&self, open: &Open, now: Timestamp) -> bool {
        open.state == State::Pending && !open.action.is_chat && self.grant_for(open, now).is_none()
    }

    pub fn describe(&self, open: &Open, now: Timestamp) -> Request {
        let job = &open.action;
        Request {
            confirm_token: open.token.clone(),
            client: open.call.client.clone(),
            repo: open.call.repo.clone(),
            tool: open.call.tool.clone(),
            summary: job.summary().into(),
            state: match open.state {
                State::Running => RequestState::Running,
                _ if self.needs_click(open, now) => RequestState::Pending,
                _ => RequestState::Approved,
            },
            folder: job.repo.root.display().to_string(),
            branch: job.branch.clone(),
            task: job.task.clone(),
            created: open.created.into(),
            expires: Some(open.expires.into()),
            can_undo: job.planned.can_undo,
            grantable: job.planned.grantable.as_ref().map(describe_scope),
            output: job.output(),
        }
    }

    /// Keeps the answer for a request that has been taken out of `tokens`.
    pub fn settle(&mut self, engine: &Engine, closed: &Open, ending: impl Into<Executed>) {
        let Executed { answer, written, .. } = ending.into();
        let request = self.describe(closed, engine.now().timestamp());
        let record = Record::new(closed.call.clone(), request, answer);
        records::end(engine, &record, written);
        self.recent.push_front(record);
        self.recent.truncate(MOST_RECENT);
        self.publish(engine);
    }

    pub fn expire(&mut self, engine: &Engine) {
        for closed in self.tokens.expire(engine.now().timestamp()) {
            let summary = format!("The token's time ran out: {}", closed.action.summary());
            self.settle(engine, &closed, Answer::new(Status::Expired, summary));
        }
        self.announce(engine);
    }

    /// Ends the requests that `which` picks: at once if no work has begun, and otherwise by stopping the work.
    pub fn withdraw(&mut self, engine: &Engine, answer: &Answer, which: impl Fn(&Open) -> bool) {
        let mut unused = Vec::new();
        for open in self.tokens.iter().filter(|open| which(open)) {
            if open.state == State::Running { open.action.stop.stop() } else { unused.push(open.token.clone()) }
        }
        for token in unused {
            if let Some(closed) = self.tokens.close(&token) {
                self.settle(engine, &closed, answer.clone());
            }
        }
    }

    /// Tells the fronts and the waiting calls that something changed.
    pub fn publish(&self, engine: &Engine) {
        self.announce(engine);
        engine.emit(Event::Requests);
        engine.actions.changed.notify_all();
    }

    /// Asks the person once about each request that needs them, which one under a grant does when the grant ends.
    fn announce(&self, engine: &Engine) {
        let now = engine.now().timestamp();
        for open in self.tokens.iter() {
            if self.needs_click(open, now) && !open.action.announced.swap(true, Relaxed) {
                engine.emit(Event::Request { confirm_token: open.token.clone() });
            }
        }
    }
}

pub fn describe_scope(scope: &Scope) -> GrantScope {
    match scope {
        Scope::Edits => GrantScope::Edits,
        Scope::Command { words, cwd } => {
            let place = if cwd.is_root() { String::new() } else { format!(" (in {cwd})") };
            GrantScope::Command { command: visible(&format!("{}{place}", belay_gate::join_command(words))) }
        }
    }
}

pub fn token_life(engine: &Engine) -> SignedDuration {
    SignedDuration::from_secs(engine.config().projects.confirmation_ttl_seconds.try_into().unwrap_or(i64::MAX))
}
