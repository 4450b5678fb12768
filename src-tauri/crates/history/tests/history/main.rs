mod crashes;
mod damage;
mod fixture;
mod git_random;
mod git_writes;
mod growth;
mod import;
mod kept;
mod main_line;
mod panics;
mod project_git;
mod random;
mod recording;
mod restarts;
mod restore;
mod rules;
mod size;
#[cfg(unix)]
mod slow_git;
#[cfg(target_os = "linux")]
mod system_limits;
mod unread_rules;
mod utf16;
mod watch_modes;
