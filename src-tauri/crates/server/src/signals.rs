use std::io;

use tokio::{runtime::Handle, task::JoinSet};

/// The signals that ask a program to stop.
pub struct Signals {
    runtime: Handle,
    waiting: JoinSet<Option<()>>,
}

impl Signals {
    pub(crate) fn catch(runtime: &Handle) -> io::Result<Self> {
        let _inside = runtime.enter();
        let mut waiting = JoinSet::new();
        #[cfg(unix)]
        {
            use tokio::signal::unix::{SignalKind, signal};
            for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
                let mut signal = signal(kind)?;
                waiting.spawn(async move { signal.recv().await });
            }
        }
        #[cfg(windows)]
        {
            use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
            let (mut interrupt, mut pause, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
            waiting.spawn(async move { interrupt.recv().await });
            waiting.spawn(async move { pause.recv().await });
            waiting.spawn(async move { close.recv().await });
        }
        Ok(Self { runtime: runtime.clone(), waiting })
    }

    /// Blocks until one arrives, or the server stops.
    pub fn wait(mut self) {
        self.runtime.block_on(self.waiting.join_next());
    }
}
