//! The tool calls that are under way, so that the client can cancel one.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

pub struct Calls {
    /// Goes before each id. Several bridges may share a token, and all count from 1; none must cancel another's call.
    prefix: u64,
    /// The client's ids of the calls whose answers it still wants.
    awaited: Mutex<Vec<Value>>,
}

impl Calls {
    pub fn new() -> Self {
        Self { prefix: RandomState::new().hash_one(std::process::id()), awaited: Mutex::default() }
    }

    /// Gives a tool call, or its cancellation, the id that Belay is to see. For a call, returns the client's own.
    /// Messages must pass here in the order in which they came.
    pub fn relabel(&self, message: &mut Value) -> Option<Value> {
        let relabel = |id: &mut Value| {
            let own = id.take();
            *id = format!("{:x}-{own}", self.prefix).into();
            own
        };
        match message["method"].as_str()? {
            "tools/call" => {
                let id = relabel(message.get_mut("id")?);
                self.awaited().push(id.clone());
                Some(id)
            }
            "notifications/cancelled" => {
                let id = relabel(message.pointer_mut("/params/requestId")?);
                self.awaited().retain(|other| *other != id);
                None
            }
            _ => None,
        }
    }

    /// Forgets a call that has been answered. False if it was cancelled: the protocol then wants no answer.
    pub fn finish(&self, id: &Value) -> bool {
        let mut awaited = self.awaited();
        awaited.iter().position(|other| other == id).map(|at| awaited.remove(at)).is_some()
    }

    fn awaited(&self) -> MutexGuard<'_, Vec<Value>> {
        self.awaited.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
