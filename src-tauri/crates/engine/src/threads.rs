//! The engine's own threads: starting, waking and stopping them, and what becomes of one that panics.

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TryRecvError, select};
use parking_lot::Mutex;

use crate::{api::Event, events::Events};

/// A bug that strikes at once each time must not use up a core.
const REST_AFTER_PANIC: Duration = Duration::from_secs(1);

pub struct Threads {
    /// Never sent to: it disconnects when `alive` is dropped.
    stopping: Receiver<()>,
    alive: Mutex<Option<Sender<()>>>,
    handles: Mutex<Vec<JoinHandle<()>>>,
    /// The names of the threads that have panicked since the start.
    panicked: Mutex<BTreeSet<String>>,
    events: Events,
}

impl Threads {
    pub fn new(events: Events) -> Arc<Self> {
        let (alive, stopping) = crossbeam_channel::bounded(0);
        let (handles, panicked) = Default::default();
        Arc::new(Self { stopping, alive: Mutex::new(Some(alive)), handles, panicked, events })
    }

    /// Starts a thread that [`Self::join`] waits for.
    pub fn spawn(self: &Arc<Self>, name: &str, work: impl FnOnce() + Send + 'static) {
        let threads = self.clone();
        let thread = thread::Builder::new().name(name.into()).spawn(move || _ = threads.catch_panic(work));
        let mut handles = self.handles.lock();
        handles.retain(|thread| !thread.is_finished());
        handles.push(thread.expect("the system can start a thread"));
    }

    /// Starts work that lasts until the engine stops. If it panics, it is started again.
    pub fn keep_running(self: &Arc<Self>, name: &str, work: impl Fn() + Send + 'static) {
        let threads = self.clone();
        self.spawn(name, move || while threads.catch_panic(&work).is_none() && threads.rest(REST_AFTER_PANIC) {});
    }

    /// Gives nothing if `work` panics, which then shows among the [`Self::problems`].
    pub fn catch_panic<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(work)).inspect_err(|_| self.note_panic()).ok()
    }

    /// Notes that the calling thread has panicked.
    pub fn note_panic(&self) {
        self.panicked.lock().insert(thread::current().name().unwrap_or("unnamed").to_owned());
        self.events.emit(Event::Status);
    }

    pub fn problems(&self) -> Vec<String> {
        let told = |name| {
            format!("Belay ran into a bug of its own in the thread \"{name}\", and went on. Its log says where.")
        };
        self.panicked.lock().iter().map(told).collect()
    }

    /// Waits, and answers false as soon as the engine stops.
    pub fn rest(&self, time: Duration) -> bool {
        self.stopping.recv_timeout(time) == Err(RecvTimeoutError::Timeout)
    }

    /// Waits for the next message. Gives nothing once the engine stops.
    pub fn next_from<T>(&self, messages: &Receiver<T>) -> Option<T> {
        select! {
            recv(messages) -> message => message.ok(),
            recv(self.stopping) -> _ => None,
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.try_recv() == Err(TryRecvError::Disconnected)
    }

    /// Ends every wait, now and from now on.
    pub fn stop(&self) {
        self.alive.lock().take();
    }

    /// Waits for every thread, also for one that another starts meanwhile.
    pub fn join(&self) {
        let next = || self.handles.lock().pop();
        while let Some(thread) = next() {
            let _ = thread.join();
        }
    }
}

/// Wakes one background thread. Rings that come while it works count as one.
#[derive(Clone)]
pub struct Bell {
    sender: Sender<()>,
    receiver: Receiver<()>,
    is_rung: Arc<AtomicBool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Woken {
    ByRing,
    Nudged,
    ByTime,
}

impl Default for Bell {
    fn default() -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        Self { sender, receiver, is_rung: Arc::default() }
    }
}

impl Bell {
    /// Anything may have changed.
    pub fn ring(&self) {
        self.is_rung.store(true, Ordering::SeqCst);
        self.nudge();
    }

    /// The caller has noted what changed, where the thread will find it.
    pub fn nudge(&self) {
        let _ = self.sender.try_send(());
    }

    /// Waits for a ring or for `time`. Gives nothing once the engine stops.
    pub fn wait(&self, threads: &Threads, time: Duration) -> Option<Woken> {
        select! {
            recv(threads.stopping) -> _ => None,
            recv(self.receiver) -> _ => {
                Some(if self.is_rung.swap(false, Ordering::SeqCst) { Woken::ByRing } else { Woken::Nudged })
            }
            default(time) => Some(Woken::ByTime),
        }
    }
}
