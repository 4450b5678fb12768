//! Recording without being asked, and tidying up when nothing happens.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::{Mutex, MutexGuard};

use super::schedule::{SLOW_SCAN, TICK, after, has_slept, main_line_wait, next_poll, next_tick, settled_at};
use super::writer::{FLOOD, Writer};
use super::{Look, Note, Shared};
use crate::RecordingState;

/// Quiet for this long, the stat cache is written and unreadable files are tried again.
const REST: Duration = Duration::from_secs(30);

/// One recorder's work in the background, which the crew's threads do in turns.
pub(super) struct Worker {
    shared: Arc<Shared>,
    writer: Arc<Mutex<Writer>>,
    timers: Timers,
}

struct Timers {
    last_tick: (Instant, SystemTime),
    next_tick: Instant,
    last_rest: Instant,
}

impl Worker {
    pub fn new(shared: Arc<Shared>, writer: Arc<Mutex<Writer>>) -> Self {
        let now = Instant::now();
        let timers = Timers { last_tick: (now, SystemTime::now()), next_tick: now + TICK, last_rest: now };
        Self { shared, writer, timers }
    }

    /// Does what is due, and gives the time of the next turn unless the recorder has stopped. The status shows a panic.
    pub fn take_turn(&mut self) -> Option<Instant> {
        catch_unwind(AssertUnwindSafe(|| self.work())).unwrap_or_else(|_| {
            let mut writer = self.writer.lock();
            let panicked = writer.forget_after_panic();
            // The status is stored before its handler hears of it, and the handler may be what panics.
            catch_unwind(AssertUnwindSafe(|| writer.report::<()>(Err(panicked)))).ok();
            // A bug that strikes every time must not spin.
            Some(next_poll(&self.shared.controls.lock().settings, Instant::now()).min(Instant::now() + TICK))
        })
    }

    fn work(&mut self) -> Option<Instant> {
        let (mut writer, timers) = (self.writer.lock(), &mut self.timers);
        if self.shared.controls.lock().is_stopped {
            return None;
        }
        if timers.next_tick <= Instant::now() {
            writer.tick(timers);
        }
        if writer.next_pass().is_some_and(|due| due <= Instant::now()) && !writer.waits_for_git() {
            writer.automatic_pass();
        }
        if writer.last_pass > timers.last_tick.0 {
            timers.next_tick = timers.next_tick.min(writer.last_pass + TICK);
        }
        let (tick, git_check) = (timers.next_tick, writer.git_wait.map(|(_, next_check)| next_check));
        let wake = writer.next_pass().map_or(tick, |due| git_check.map_or(due, |it| it.max(due)).min(tick));
        // Fair, so that a read gets its turn however busy the folder is.
        MutexGuard::unlock_fair(writer);
        Some(wake)
    }
}

impl Writer {
    /// When the worker next has something to record.
    fn next_pass(&self) -> Option<Instant> {
        let now = Instant::now();
        let (settings, in_session, held_until) = {
            let controls = self.shared.controls.lock();
            if controls.is_paused || controls.is_stopped {
                return None;
            }
            (
                controls.settings.clone(),
                controls.session.is_some(),
                controls.writes.iter().map(|write| write.holds_until).max(),
            )
        };
        let state = self.shared.status.lock().state;
        let tracker = match (state, &self.tracker) {
            (RecordingState::Offline | RecordingState::Failing, _) if settings == self.settings => {
                return Some(next_poll(&settings, self.last_pass));
            }
            (RecordingState::Watching | RecordingState::Polling, Some(tracker)) if settings == self.settings => tracker,
            _ => return Some(now),
        };
        let behind =
            self.ledger.as_ref().filter(|_| !in_session).and_then(|it| Some((it.behind_for()?, it.lines_behind)));
        let events = self.shared.inbox.span().map(|span| settled_at(&settings, span));
        let others = [
            (!tracker.dirty.is_empty() || tracker.position.has_news()).then_some(now),
            (!self.put_off.is_empty()).then_some(self.churn_allowed_at),
            tracker.subscription.is_err().then(|| next_poll(&settings, tracker.last_full_scan)),
            behind.map(|(since, lines)| after(now, main_line_wait(&settings, since, lines))),
        ];
        // Any pass takes the pending events, so none starts before they have settled.
        let due = events.or(others.into_iter().flatten().min())?;
        Some(held_until.map_or(due, |held_until| held_until.max(due)))
    }

    fn automatic_pass(&mut self) {
        let was_reading = self.shared.status.lock().state == RecordingState::Reading;
        if let Some(tracker) = &mut self.tracker
            && tracker.subscription.is_err()
            && next_poll(&self.settings, tracker.last_full_scan) <= Instant::now()
        {
            tracker.look_everywhere();
        }
        // The status shows any failure, and the next pass tries again.
        if self.record(Look::Automatic, &Note::default(), |_| Ok(())).is_err() {
            self.settings = self.shared.controls.lock().settings.clone();
            self.tracker.take_if(|tracker| tracker.set_settings(&self.shared.store, &self.settings).is_err());
        }
        // After a restart that read little, a call may be waiting, and the first tick gives the memory back.
        if was_reading && self.shared.status.lock().files_read >= FLOOD as u64 {
            self.tracker.iter_mut().for_each(|tracker| tracker.index.repack());
            self.give_memory_back();
        }
    }

    fn tick(&mut self, timers: &mut Timers) {
        let (steady, wall) = std::mem::replace(&mut timers.last_tick, (Instant::now(), SystemTime::now()));
        let due = std::mem::replace(&mut timers.next_tick, next_tick(Instant::now(), self.last_pass.elapsed()));
        self.shared.store.dismiss_old_guests();
        if self.shared.store.has_open_files() && self.last_pass.elapsed() >= TICK / 2 {
            self.give_memory_back();
        }
        let state = self.shared.status.lock().state;
        let Some(tracker) =
            self.tracker.as_mut().filter(|_| matches!(state, RecordingState::Watching | RecordingState::Polling))
        else {
            return;
        };
        if has_slept(
            due.max(self.last_pass).elapsed(),
            wall.elapsed().unwrap_or_default().saturating_sub(steady.elapsed()),
        ) {
            tracker.distrust_watches();
        }
        if timers.last_rest.elapsed() >= REST {
            timers.last_rest = Instant::now();
            tracker.save(&self.shared.store);
            tracker.retry_unreadable();
        }
        if tracker.last_full_scan.elapsed() >= SLOW_SCAN {
            tracker.distrust_watches();
            tracker.retry_refused();
        }
        if tracker.subscription.is_err() && tracker.subscribed_at.elapsed() >= SLOW_SCAN {
            tracker.forget_root();
        }
        tracker.recheck_fresh();
        tracker.poll_mounts();
        let shared = self.shared.clone();
        let branch = self.check().and_then(|tracker| {
            tracker.check_position(&shared)?;
            Ok(tracker.position.place().branch.clone())
        });
        match branch {
            Ok(branch) => shared.update_status(|status| status.branch = branch),
            failure => drop(self.report(failure)),
        }
    }

    /// A large scan or read leaves freed memory with the allocator, and packs mapped.
    pub(super) fn give_memory_back(&self) {
        self.shared.store.close_files();
        crate::allocator::give_back_memory();
    }

    /// Stores what is pending, and lets go of the folder.
    pub(super) fn wind_down(&mut self) {
        if let Some(tracker) = &mut self.tracker {
            tracker.recheck_fresh();
            self.record(Look::Barrier, &Note::default(), |_| Ok(())).ok();
        }
        if let Some(tracker) = self.tracker.take() {
            tracker.close(&self.shared.store);
        }
        self.give_memory_back();
    }
}
