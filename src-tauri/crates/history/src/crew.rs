//! The few threads that do the background work of all recorders.
//!
//! A member's work is done in turns, one at a time, and each turn says when the next is due. Only a few turns run at
//! once, which bounds the open files and the gits. A turn that takes long stops counting, so a recorder that is stuck
//! keeps one thread and holds up no other.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use parking_lot::{Condvar, Mutex, MutexGuard};

/// In each queue.
const MOST_AT_ONCE: usize = 4;
/// One thread takes the next turn, and the other is there in case that turn never ends.
const MOST_IDLE: usize = 2;

/// One turn. It gives the time of the next, or nothing after the last. It must not panic.
type Work = Box<dyn FnMut() -> Option<Instant> + Send>;

#[derive(Default)]
pub(crate) struct Crew {
    roster: Mutex<Roster>,
    changed: Condvar,
}

#[derive(Default)]
struct Roster {
    members: HashMap<u64, Member>,
    /// By [`Turn`].
    queues: [Queue; 2],
    last_id: u64,
    /// The threads that are not in a turn.
    idle: usize,
}

enum Member {
    Waiting { work: Work, turn: Turn, due: Instant },
    Working { is_rung: bool },
}

/// A first turn reads a whole folder. Those have a queue of their own, so that no save waits for a start.
#[derive(Clone, Copy)]
enum Turn {
    Later,
    First,
}

impl Turn {
    /// For how long it counts among those that run at once.
    fn counts_for(self) -> Duration {
        match self {
            Self::Later => Duration::from_millis(250),
            Self::First => Duration::from_secs(2),
        }
    }
}

#[derive(Default)]
struct Queue {
    waiting: BTreeSet<(Instant, u64)>,
    /// When each stops counting, the soonest first.
    running: Vec<(Instant, u64)>,
}

impl Queue {
    /// Whose turn is next, and when it may begin.
    fn next(&self) -> Option<(Instant, u64)> {
        let (due, id) = *self.waiting.first()?;
        let has_room_at = self.running.iter().rev().nth(MOST_AT_ONCE - 1).map_or(due, |(time, _)| *time);
        Some((due.max(has_room_at), id))
    }
}

impl Roster {
    fn next(&self) -> Option<(Instant, u64)> {
        self.queues.iter().filter_map(Queue::next).min()
    }

    fn enqueue(&mut self, id: u64, work: Work, turn: Turn, due: Instant) {
        self.queues[turn as usize].waiting.insert((due, id));
        self.members.insert(id, Member::Waiting { work, turn, due });
    }

    fn begin(&mut self, id: u64) -> (Work, Turn) {
        let Some(Member::Waiting { work, turn, due }) = self.members.insert(id, Member::Working { is_rung: false })
        else {
            unreachable!("only a waiting member is in a queue");
        };
        let queue = &mut self.queues[turn as usize];
        queue.waiting.remove(&(due, id));
        queue.running.push((Instant::now() + turn.counts_for(), id));
        (work, turn)
    }
}

impl Crew {
    /// Has `work` done as soon as there is room, and from then on when it asks or its bell is rung.
    pub fn join(self: &Arc<Self>, work: impl FnMut() -> Option<Instant> + Send + 'static) -> io::Result<Bell> {
        let mut roster = self.roster.lock();
        if roster.idle == 0 {
            self.add_thread(&mut roster)?;
        }
        roster.last_id += 1;
        let id = roster.last_id;
        self.change(&mut roster, |roster| roster.enqueue(id, Box::new(work), Turn::First, Instant::now()));
        Ok(Bell { crew: self.clone(), id })
    }

    /// Wakes the idle threads if `change` brings the next turn forward, or leaves them nothing more to do.
    fn change(&self, roster: &mut Roster, change: impl FnOnce(&mut Roster)) {
        let before = roster.next();
        change(roster);
        if roster.members.is_empty() || roster.next().is_some_and(|next| before.is_none_or(|before| next < before)) {
            self.changed.notify_all();
        }
    }

    fn add_thread(self: &Arc<Self>, roster: &mut Roster) -> io::Result<()> {
        let crew = self.clone();
        thread::Builder::new().name("recorder".to_owned()).spawn(move || crew.serve())?;
        roster.idle += 1;
        Ok(())
    }

    fn serve(self: Arc<Self>) {
        let mut roster = self.roster.lock();
        loop {
            match roster.next() {
                Some((start, id)) if start <= Instant::now() => self.take_turn(&mut roster, id),
                _ if roster.members.is_empty() || roster.idle > MOST_IDLE => break,
                Some((start, _)) => drop(self.changed.wait_until(&mut roster, start)),
                None => self.changed.wait(&mut roster),
            }
        }
        roster.idle -= 1;
    }

    fn take_turn(self: &Arc<Self>, roster: &mut MutexGuard<'_, Roster>, id: u64) {
        let (mut work, turn) = roster.begin(id);
        roster.idle -= 1;
        if roster.idle == 0
            && let Err(error) = self.add_thread(roster)
        {
            tracing::warn!(%error, "other repositories wait, since the system gave no thread");
        }
        let next = MutexGuard::unlocked(roster, move || work().map(|due| (work, due)));
        roster.idle += 1;
        self.change(roster, |roster| {
            roster.queues[turn as usize].running.retain(|(_, other)| *other != id);
            let is_rung = matches!(roster.members.remove(&id), Some(Member::Working { is_rung: true }));
            if let Some((work, due)) = next {
                roster.enqueue(id, work, Turn::Later, if is_rung { Instant::now() } else { due });
            }
        });
    }
}

/// Asks for one member's next turn at once.
pub(crate) struct Bell {
    crew: Arc<Crew>,
    id: u64,
}

impl Bell {
    pub fn ring(&self) {
        let now = Instant::now();
        self.crew.change(&mut self.crew.roster.lock(), |roster| match roster.members.get_mut(&self.id) {
            Some(Member::Waiting { turn, due, .. }) if *due > now => {
                let waiting = &mut roster.queues[*turn as usize].waiting;
                waiting.remove(&(std::mem::replace(due, now), self.id));
                waiting.insert((now, self.id));
            }
            Some(Member::Working { is_rung }) => *is_rung = true,
            _ => {}
        });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use belay_testkit::wait_for;
    use parking_lot::RwLock;

    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn a_turn_waits_while_enough_others_are_young() {
        let now = Instant::now();
        let mut queue = Queue { waiting: [(now, 0)].into(), running: Vec::new() };
        for id in 1..=MOST_AT_ONCE as u32 {
            assert_eq!(queue.next(), Some((now, 0)));
            queue.running.push((now + id * HOUR, id.into()));
        }
        assert_eq!(queue.next(), Some((now + HOUR, 0)));
    }

    #[test]
    fn stuck_members_hold_up_no_other_and_their_threads_end_afterwards() {
        let (crew, gate, turns) = (Arc::<Crew>::default(), Arc::new(RwLock::new(())), Arc::new(AtomicUsize::new(0)));
        let join = || {
            let (gate, turns) = (gate.clone(), turns.clone());
            let work = move || {
                turns.fetch_add(1, SeqCst);
                drop(gate.read());
                Some(Instant::now() + HOUR)
            };
            crew.join(work).unwrap()
        };
        let bells: Vec<_> = (0..10).map(|_| join()).collect();
        let is_at_rest = || crew.roster.lock().queues.iter().all(|queue| queue.running.is_empty());
        wait_for("the first turns", || turns.load(SeqCst) == 10 && is_at_rest());

        let closed = gate.write();
        bells.iter().for_each(Bell::ring);
        wait_for("each to begin, though none ends", || turns.load(SeqCst) == 20);
        bells[0].ring();
        drop(closed);
        wait_for("the ring during a turn to be answered", || turns.load(SeqCst) == 21 && is_at_rest());
        wait_for("the threads to end", || crew.roster.lock().idle == MOST_IDLE);
    }
}
