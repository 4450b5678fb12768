//! A process and all that it starts: a process group on Unix, a job object on Windows.

use std::io;
use std::process::{ChildStdin, Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap};

/// Dropping it ends whatever is left of it.
pub(super) struct Tree {
    child: Box<dyn ChildWrapper>,
    exited: bool,
}

impl Tree {
    pub fn spawn(
        command: Command,
        #[cfg_attr(windows, expect(unused_variables))] may_prompt: bool,
    ) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        // A session of its own also takes the terminal away, so a password prompt fails instead of hanging.
        #[cfg(unix)]
        match may_prompt {
            true => command.wrap(process_wrap::std::ProcessSession),
            false => command.wrap(process_wrap::std::ProcessGroup::leader()),
        };
        #[cfg(windows)]
        command
            .wrap(process_wrap::std::CreationFlags(windows::Win32::System::Threading::CREATE_NO_WINDOW))
            .wrap(process_wrap::std::JobObject);
        Ok(Self { child: command.spawn()?, exited: false })
    }

    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.child.stdin().take()
    }

    /// The first process's exit code, once it has one. Its children are not waited for.
    pub fn exit_code(&mut self) -> io::Result<Option<i32>> {
        let status = self.child.inner_mut().try_wait()?;
        self.exited = status.is_some();
        Ok(status.map(code))
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        #[cfg(unix)]
        if !self.exited {
            unix::terminate(self);
        }
        // Fails when nothing is left to end, which is the usual case.
        let _ = self.child.start_kill();
        if !self.exited {
            let _ = self.child.inner_mut().wait();
        }
    }
}

fn code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(-1)
}

#[cfg(unix)]
mod unix {
    use std::time::{Duration, Instant};

    use rustix::process::{Pid, Signal, kill_process};

    use super::Tree;

    /// Time to clean up before the kill: git, killed outright, would leave its index locked.
    const GRACE: Duration = Duration::from_secs(2);

    /// Ends the process group, and descendants that left it. A daemon whose parent has already gone is out of reach.
    pub fn terminate(tree: &mut Tree) {
        let family = descendants(tree.child.id() as i32);
        let signal_all = |signal| {
            for pid in family.iter().filter_map(|&pid| Pid::from_raw(pid)) {
                let _ = kill_process(pid, signal);
            }
        };
        let _ = tree.child.signal(Signal::TERM.as_raw());
        signal_all(Signal::TERM);
        let asked = Instant::now();
        while matches!(tree.exit_code(), Ok(None)) && asked.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(2));
        }
        signal_all(Signal::KILL);
    }

    fn descendants(root: i32) -> Vec<i32> {
        let parents = parents();
        let mut family = vec![root];
        let mut next = 0;
        while let Some(&parent) = family.get(next) {
            let children: Vec<i32> = parents
                .iter()
                .filter(|(pid, of)| *of == parent && !family.contains(pid))
                .map(|(pid, _)| *pid)
                .collect();
            family.extend(children);
            next += 1;
        }
        family.split_off(1)
    }

    /// Every process, with its parent.
    #[cfg(target_os = "linux")]
    fn parents() -> Vec<(i32, i32)> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries
            .filter_map(|entry| {
                let pid = entry.file_name().to_str()?.parse().ok()?;
                let stat = std::fs::read(entry.path().join("stat")).ok()?;
                // The name, in parentheses, may hold anything; the state and the parent follow it.
                let parent =
                    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
                Some((pid, parent))
            })
            .collect()
    }

    #[cfg(not(target_os = "linux"))]
    fn parents() -> Vec<(i32, i32)> {
        let listing = std::process::Command::new("/bin/ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output();
        let listing = listing.map(|output| output.stdout).unwrap_or_default();
        String::from_utf8_lossy(&listing)
            .lines()
            .filter_map(|line| {
                let mut numbers = line.split_whitespace().map(str::parse);
                Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
            })
            .collect()
    }
}
