//! Whether anything shows tray icons. On Linux, making an icon succeeds even where nothing does (stock GNOME).

use std::{thread, time::Duration};

/// At login, the panel may start some seconds after Belay.
const LOOKS: u32 = 20;
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

#[cfg(target_os = "linux")]
pub fn is_present() -> bool {
    let ask = || -> zbus::Result<bool> {
        let bus = zbus::blocking::Connection::session()?;
        let watcher = "org.kde.StatusNotifierWatcher".try_into()?;
        Ok(zbus::blocking::fdo::DBusProxy::new(&bus)?.name_has_owner(watcher)?)
    };
    ask().unwrap_or(false)
}

#[cfg(not(target_os = "linux"))]
pub fn is_present() -> bool {
    true
}

/// Like [`is_present`], but gives the desktop time to start.
pub fn appears() -> bool {
    for _ in 0..LOOKS {
        if is_present() {
            return true;
        }
        thread::sleep(BETWEEN_LOOKS);
    }
    false
}
