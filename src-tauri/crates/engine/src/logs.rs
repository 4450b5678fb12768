use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt};

use crate::{Error, Home, Result};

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
