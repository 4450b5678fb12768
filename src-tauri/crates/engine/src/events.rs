//! How the rooms tell the fronts that something has changed.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use crate::api::Event;

#[derive(Clone, Default)]
pub struct Events(Arc<Mutex<Vec<Sender<Event>>>>);

impl Events {
    pub fn subscribe(&self) -> Receiver<Event> {
        let (sender, receiver) = crossbeam_channel::unbounded();
        self.0.lock().push(sender);
        receiver
    }

    /// Never waits for a subscriber.
    pub fn emit(&self, event: Event) {
        self.0.lock().retain(|subscriber| subscriber.send(event.clone()).is_ok());
    }

    /// Ends every subscriber's channel.
    pub fn close(&self) {
        self.0.lock().clear();
    }
}
