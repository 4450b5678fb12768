//! Requests across time: at the start, as the clock moves, and at the end.

use std::{collections::HashMap, fs};

use belay_gate::{Call, State};
use jiff::SignedDuration;

use super::{
    Answer, Status,
    execute::journals,
    records::{self, Record},
};
use crate::{Engine, Error, Result, api::Event, home::make_private_dir};

/// Settles the writes and the tokens that the last run left open. It runs before recording starts, so that history
/// never takes in half a write.
pub fn recover(engine: &Engine) -> Result<()> {
    super::bisect::sweep(engine);
    let folder = journals(engine);
    let list = || make_private_dir(&folder).and_then(|()| fs::read_dir(&folder));
    let mut writes = HashMap::new();
    for entry in list().map_err(Error::file("open", &folder))?.flatten() {
        let (standing, written) = match belay_gate::recover(&entry.path()) {
            Ok(recovered) => (format!("Afterwards {recovered}."), recovered.written),
            Err(error) => {
                (format!("It could not be settled yet, and is tried again at the next start: {error}."), None)
            }
        };
        tracing::warn!(standing, "a write was interrupted");
        writes.insert(entry.file_name().to_string_lossy().into_owned(), (standing, written));
    }
    let mut desk = engine.actions.desk.lock();
    for Record { call, request, mut answer } in records::left_open(engine)? {
        let (standing, written) = writes.remove(&request.confirm_token).unzip();
        let written = written.flatten();
        if written.is_some() {
            // `interrupted` would make the client do it a second time.
            answer = Answer::new(Status::Done, format!("Done, just before Belay stopped: {}", request.summary));
        } else if let Some(standing) = standing {
            answer.summary = format!("Belay stopped while doing this: {} {standing}", request.summary);
        }
        let record = Record::new(call, request, answer);
        records::end(engine, &record, written);
        desk.recent.push_front(record);
    }
    for (token, (standing, written)) in writes {
        // A write whose result was stored has only left its journal behind.
        if records::find(engine, &token)?.is_none_or(|record| record.answer.is_error()) {
            let call = Call::new(super::owner::OWNER, "restore", "", &serde_json::Value::Null);
            let event = if written.is_some() { "done" } else { "interrupted" };
            records::audit_anyway(engine, &call, event, "Belay stopped while writing files.", &standing);
        }
    }
    Ok(())
}

pub fn tick(engine: &Engine) {
    let now = engine.now().timestamp();
    engine.actions.plans.lock().expire(now);
    let mut desk = engine.actions.desk.lock();
    desk.expire(engine);
    if !desk.grants.revoke(|grant| now >= grant.expires).is_empty() {
        engine.emit(Event::Clients);
        desk.publish(engine);
    } else if desk.tokens.iter().any(|open| open.state == State::Running) {
        // The last piece of a burst of output sends no event of its own.
        engine.emit(Event::Requests);
    }
    if now.duration_since(desk.swept) > SignedDuration::from_hours(1) {
        desk.swept = now;
        if let Err(error) = records::sweep(engine) {
            tracing::debug!(%error, "could not drop old results");
        }
    }
}

/// Expires unused tokens, stops all work, and waits until each has been rolled back or ended, and recorded.
pub fn shut_down(engine: &Engine) {
    engine.actions.plans.lock().iter().for_each(|plan| plan.action.stop.stop());
    let mut desk = engine.actions.desk.lock();
    desk.withdraw(engine, &Answer::new(Status::Expired, "Belay was stopped before this token was used."), |_| true);
    engine.actions.changed.wait_while(&mut desk, |desk| desk.tokens.iter().any(|open| open.state == State::Running));
    drop(desk);
    let locks: Vec<_> = engine.actions.write_locks.lock().values().cloned().collect();
    locks.iter().for_each(|lock| drop(lock.lock()));
}
