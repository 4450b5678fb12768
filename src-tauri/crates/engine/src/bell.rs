use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, select};

use crate::Engine;

/// Wakes one background thread. Rings that come while it works count as one.
pub struct Bell(Sender<()>, Receiver<()>);

impl Default for Bell {
    fn default() -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        Self(sender, receiver)
    }
}

impl Bell {
    pub fn ring(&self) {
        let _ = self.0.try_send(());
    }

    /// Waits for a ring or for `time`, and says whether it rang. `None` once the engine stops.
    pub fn wait(&self, engine: &Engine, time: Duration) -> Option<bool> {
        select! {
            recv(engine.stopping) -> _ => None,
            recv(self.1) -> _ => Some(true),
            default(time) => Some(false),
        }
    }
}
