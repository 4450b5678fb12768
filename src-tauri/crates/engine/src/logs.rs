//! The log files, and panics in any thread of the process.

use std::sync::{Arc, Once, Weak};

use parking_lot::Mutex;
use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt};

use crate::{Error, Home, Result, threads::Threads};

const DAYS_KEPT: usize = 7;

/// Sends the process's log to one file a day. Requests are not logged: they hold people's code.
pub fn start(home: &Home) -> Result<()> {
    let files = RollingFileAppender::builder()
        .rotation(Rotation::DAILY)
        .max_log_files(DAYS_KEPT)
        .filename_prefix("belay")
        .filename_suffix("log")
        .build(home.logs())
        .map_err(Error::file("start a log in", &home.logs()))?;
    let belays_own = Targets::new().with_target("belay", tracing::Level::INFO);
    let log = tracing_subscriber::registry().with(fmt::layer().with_writer(files)).with(belays_own);
    // The window may try again to open an engine that failed; the log of the first try goes on.
    let _ = tracing::subscriber::set_global_default(log);
    Ok(())
}

/// Logs every panic from now on, whichever crate started the thread, and has it shown in this engine's status.
pub fn report_panics_to(threads: &Arc<Threads>) {
    static NEWEST_ENGINE: Mutex<Weak<Threads>> = Mutex::new(Weak::new());
    static INSTALLED: Once = Once::new();
    *NEWEST_ENGINE.lock() = Arc::downgrade(threads);
    INSTALLED.call_once(|| {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            // A message that was put together at run time may quote the person's code.
            let cause = panic.payload().downcast_ref::<&str>();
            let place = panic.location().map(ToString::to_string);
            tracing::error!(thread = std::thread::current().name(), place, cause, "panicked");
            let threads = NEWEST_ENGINE.lock().upgrade();
            threads.inspect(|threads| threads.note_panic());
            print(panic);
        }));
    });
}
