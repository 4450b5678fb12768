use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use bstr::ByteSlice;

use crate::{Error, Result};

/// The system's git, aimed at one repository.
pub(crate) struct Git(Command);

impl Git {
    fn command(env: &[(OsString, OsString)]) -> Command {
        // Variables such as GIT_DIR, left by a hook that started Belay, would aim git somewhere else.
        let is_kept = |(name, _): &(OsString, OsString)| match name.as_encoded_bytes().strip_prefix(b"GIT_") {
            Some(rest) => rest.starts_with(b"CONFIG_") || matches!(rest, b"EXEC_PATH" | b"CEILING_DIRECTORIES"),
            None => true,
        };
        let mut command = Command::new("git");
        command.env_clear().envs(std::env::vars_os().chain(env.iter().cloned()).filter(is_kept));
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        }
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1").env("LC_ALL", "C");
        command.args(["-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]);
        command
    }

    /// For reading a project's own repository, with the user's settings.
    pub fn in_project(folder: &Path, env: &[(OsString, OsString)]) -> Self {
        let mut command = Self::command(env);
        command.current_dir(folder);
        Self(command)
    }

    /// For a history, where none of the user's settings apply.
    pub fn in_history(git_dir: &Path) -> Self {
        let mut command = Self::command(&[]);
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", "/dev/null");
        command.env_remove("GIT_CONFIG_COUNT").env_remove("GIT_CONFIG_PARAMETERS");
        command.arg("--git-dir").arg(git_dir);
        Self(command)
    }

    /// Also reads, and never writes, the objects of another repository.
    pub fn borrowing(mut self, objects: &Path) -> Self {
        // Quoted, since the variable is a list and a path may hold its separator.
        let quoted = objects.as_os_str().as_encoded_bytes().replace("\\", "\\\\").replace("\"", "\\\"");
        self.0.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", &*crate::path::os_path(&[b"\"", &quoted[..], b"\""].concat()));
        self
    }

    pub fn run(self, args: &[&str]) -> Result<Vec<u8>> {
        self.feed(args, b"")
    }

    /// The first line of the output.
    pub fn line(self, args: &[&str]) -> Result<String> {
        Ok(self.run(args)?.lines().next().unwrap_or_default().to_str_lossy().into_owned())
    }

    pub fn feed(self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        self.feed_until(args, input, || false)
    }

    /// Ends git early if `is_cancelled` comes to say so.
    pub fn feed_until(mut self, args: &[&str], input: &[u8], is_cancelled: impl Fn() -> bool) -> Result<Vec<u8>> {
        const CHECK_EVERY: Duration = Duration::from_millis(100);
        let failed = |message| Error::Git { command: args[0].to_owned(), message };
        let command = self.0.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|cause| failed(format!("git could not be started: {cause}")))?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(mut stdout), Some(mut stderr)) = pipes else { unreachable!("all three are piped") };
        let (mut output, mut complaint) = (Vec::new(), Vec::new());
        let (finished, finishing) = mpsc::channel();
        let read = std::thread::scope(|scope| {
            // If git stops reading, its exit status says why.
            scope.spawn(move || stdin.write_all(input).ok());
            scope.spawn(|| stderr.read_to_end(&mut complaint).ok());
            scope.spawn(|| finished.send(stdout.read_to_end(&mut output)).ok());
            loop {
                match finishing.recv_timeout(CHECK_EVERY) {
                    Ok(read) => return read,
                    Err(_) if is_cancelled() => drop(child.kill()),
                    Err(_) => {}
                }
            }
        });
        match child.wait().and_then(|status| read.map(|_| status)).map_err(|cause| failed(cause.to_string()))? {
            status if status.success() => Ok(output),
            _ if is_cancelled() => Err(Error::Stopped),
            _ => Err(failed(complaint.trim().to_str_lossy().into_owned())),
        }
    }
}
