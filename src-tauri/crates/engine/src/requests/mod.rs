//! The person's one queue: tools' requests, changes that would let assistants do more, and plain questions.
//!
//! It decides, and runs nothing. It is the only room that redeems a token, and so the only one that can make the
//! gate's `Approved`: clippy.toml forbids that call everywhere else. `A` is a planned action, of which it knows nothing.

mod answer;
mod audit;
mod calls;
mod consents;
mod decisions;
mod ended;
mod erasing;
mod owner;
mod questions;
mod queue;
mod request;
mod stored;

use std::sync::Arc;

pub use answer::{Answer, AnswerStatus, OrAnswer};
use audit::AuditLog;
use belay_gate::Tokens;
pub use consents::{Consent, ConsentTopic, needs_click};
use jiff::SignedDuration;
pub use owner::OWNER;
use parking_lot::{Condvar, Mutex};
pub use questions::{Decision, Question};
use queue::Queue;
pub use request::{Approver, OUTPUT_BYTES, OpenRequest, Shown};
pub use stored::StoredRequest;

use crate::{clock::WallClock, db::Database, events::Events, settings::SettingsInForce, threads::Threads};

pub struct Requests<A> {
    pub audit: AuditLog,
    db: Arc<Database>,
    settings: Arc<SettingsInForce>,
    threads: Arc<Threads>,
    events: Events,
    clock: WallClock,
    queue: Mutex<Queue<A>>,
    /// Signalled whenever a request in the queue changes state.
    changed: Condvar,
    /// The owner's own previews, which wait for nobody and which no client's token can reach.
    owner_plans: Mutex<Tokens<Arc<OpenRequest<A>>>>,
}

impl<A> Requests<A> {
    pub fn new(
        db: Arc<Database>,
        settings: Arc<SettingsInForce>,
        threads: Arc<Threads>,
        events: Events,
        clock: WallClock,
    ) -> Self {
        let audit = AuditLog { db: db.clone(), events: events.clone(), clock: clock.clone() };
        let (queue, changed, owner_plans) = (Mutex::new(Queue::new()), Condvar::new(), Mutex::default());
        Self { audit, db, settings, threads, events, clock, queue, changed, owner_plans }
    }

    fn token_life(&self) -> SignedDuration {
        let seconds = self.settings.config().projects.confirmation_ttl_seconds;
        SignedDuration::from_secs(seconds.try_into().unwrap_or(i64::MAX))
    }
}
