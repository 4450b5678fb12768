//! Runs a program so that it cannot hang on input, flood its caller or leave children behind.

mod environment;
mod excerpt;
#[cfg(unix)]
mod login;
mod tree;

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

pub use environment::Environment;
pub use excerpt::Excerpt;
use tree::Tree;

/// How soon a stop or a timeout is noticed.
const POLL: Duration = Duration::from_millis(20);
/// A daemon that the program started may hold its output open for ever.
const DRAIN: Duration = Duration::from_secs(2);
/// For callers that set no limit of their own.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
/// What [`Process::capture`] keeps of stderr, which only ever explains a failure.
const STDERR_BYTES: usize = 16 * 1024;

/// Asks work on another thread to end. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    pub fn stop(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Why a program is no longer running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It ended by itself. Death by a signal reads as in a shell: 128 plus the signal's number.
    Exited(i32),
    TimedOut,
    Stopped,
    /// It was ended because stdout passed the cap given to [`Process::capture`].
    Overflowed,
}

impl Ending {
    pub fn success(self) -> bool {
        self == Self::Exited(0)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("could not start {}: {source}", program.display())]
    Start { program: PathBuf, source: io::Error },
    #[error("lost track of {}: {source}", program.display())]
    Wait { program: PathBuf, source: io::Error },
}

/// The result of [`Process::run`].
#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    /// Stdout and stderr, in the order in which they were written.
    pub output: Excerpt,
}

/// The result of [`Process::capture`].
#[derive(Debug)]
pub struct Captured {
    pub ending: Ending,
    /// Byte for byte; only its start if `ending` is [`Ending::Overflowed`].
    pub stdout: Vec<u8>,
    pub stderr: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Stream {
    Out,
    Err,
}

/// A program to run, with no shell, no terminal and, unless given input, a closed stdin.
#[must_use]
pub struct Process {
    command: Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
    stop: Stop,
    may_prompt: bool,
    may_leave_daemons: bool,
}

impl Process {
    /// `program` is a full path, as [`Environment::find`] gives it. It sees `environment` and nothing else.
    pub fn new(program: impl AsRef<Path>, environment: &Environment) -> Self {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(environment.iter());
        Self {
            command,
            input: None,
            timeout: DEFAULT_TIMEOUT,
            stop: Stop::default(),
            may_prompt: true,
            may_leave_daemons: true,
        }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn cwd(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(dunce::simplified(folder.as_ref()));
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Feeds these bytes to stdin, then closes it.
    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    pub fn stop_on(mut self, stop: &Stop) -> Self {
        self.stop = stop.clone();
        self
    }

    /// A program that may prompt is cut off from the terminal, so that it fails instead of waiting. On Unix that takes
    /// a `fork`, whose cost grows with Belay's memory, so one that cannot prompt starts sooner.
    pub fn may_prompt(mut self, may_prompt: bool) -> Self {
        self.may_prompt = may_prompt;
        self
    }

    /// A daemon may hold the program's output open, so by default reading ends soon after the program does.
    /// Without one, the output is read to its end however busy the machine is, or else the run has timed out.
    pub(crate) fn may_leave_daemons(mut self, may_leave_daemons: bool) -> Self {
        self.may_leave_daemons = may_leave_daemons;
        self
    }

    /// Runs to the end with stdout and stderr merged, keeping about `keep` bytes of their start and end.
    /// `live` sees every byte as it arrives, in pieces that may split a character.
    pub fn run(mut self, keep: usize, mut live: impl FnMut(&[u8])) -> Result<Finished, ProcessError> {
        let (reader, writer) = io::pipe().map_err(|source| self.not_started(source))?;
        let second = writer.try_clone().map_err(|source| self.not_started(source))?;
        self.command.stdout(writer).stderr(second);
        let mut output = Excerpt::new(keep);
        let ending = self.supervise(vec![(Stream::Out, reader)], |_, bytes| {
            output.push(bytes);
            live(bytes);
            true
        })?;
        Ok(Finished { ending, output })
    }

    /// Runs to the end with stdout kept apart and exact. The program is ended once stdout passes `cap` bytes.
    pub fn capture(mut self, cap: usize) -> Result<Captured, ProcessError> {
        let (out, out_writer) = io::pipe().map_err(|source| self.not_started(source))?;
        let (err, err_writer) = io::pipe().map_err(|source| self.not_started(source))?;
        self.command.stdout(out_writer).stderr(err_writer);
        let (mut stdout, mut stderr) = (Vec::new(), Excerpt::new(STDERR_BYTES));
        let ending = self.supervise(vec![(Stream::Out, out), (Stream::Err, err)], |stream, bytes| {
            if stream == Stream::Err {
                stderr.push(bytes);
                return true;
            }
            let room = cap - stdout.len();
            stdout.extend_from_slice(&bytes[..bytes.len().min(room)]);
            bytes.len() <= room
        })?;
        Ok(Captured { ending, stdout, stderr: stderr.text() })
    }

    /// Whether `program` would run in another folder than the one given. Windows runs a batch file through `cmd.exe`,
    /// which starts in the Windows folder instead of one whose path begins with `\\`.
    pub fn would_leave(program: &Path, folder: &Path) -> bool {
        let is_batch =
            program.extension().is_some_and(|it| it.eq_ignore_ascii_case("cmd") || it.eq_ignore_ascii_case("bat"));
        is_batch && dunce::simplified(folder).as_os_str().as_encoded_bytes().starts_with(br"\\")
    }

    fn not_started(&self, source: io::Error) -> ProcessError {
        ProcessError::Start { program: self.command.get_program().into(), source }
    }

    /// `accept` takes each piece of output, and says whether it wants more.
    fn supervise(
        self,
        pipes: Vec<(Stream, io::PipeReader)>,
        mut accept: impl FnMut(Stream, &[u8]) -> bool,
    ) -> Result<Ending, ProcessError> {
        let Self { mut command, input, timeout, stop, may_prompt, may_leave_daemons } = self;
        if stop.is_stopped() {
            return Ok(Ending::Stopped);
        }
        let program = PathBuf::from(command.get_program());
        if command.get_current_dir().is_some_and(|folder| Self::would_leave(&program, folder)) {
            let source = io::Error::other("a batch file cannot run in a network folder, or one with so long a path");
            return Err(ProcessError::Start { program, source });
        }
        command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
        let started = Instant::now();
        let mut tree = Tree::spawn(command, may_prompt)
            .map_err(|source| ProcessError::Start { program: program.clone(), source })?;
        if let (Some(bytes), Some(mut stdin)) = (input, tree.take_stdin()) {
            // A program may end without reading its input; its exit code then tells the story.
            thread::spawn(move || stdin.write_all(&bytes));
        }
        let (sender, pieces) = mpsc::sync_channel(8);
        for (stream, pipe) in pipes {
            let sender = sender.clone();
            thread::spawn(move || forward(stream, pipe, &sender));
        }
        drop(sender);

        // The pipes close a moment before the exit can be seen, so the first waits are short.
        let mut pause = Duration::from_micros(50);
        let mut has_output_ended = false;
        let mut ending = loop {
            match pieces.recv_timeout(POLL) {
                Ok((stream, bytes)) if !accept(stream, &bytes) => break Ending::Overflowed,
                Ok(_) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    has_output_ended = true;
                    thread::sleep(pause);
                    pause = POLL.min(pause * 2);
                }
            }
            match tree.exit_code() {
                Ok(Some(code)) if may_leave_daemons || has_output_ended => break Ending::Exited(code),
                Ok(_) if stop.is_stopped() => break Ending::Stopped,
                Ok(_) if started.elapsed() >= timeout => break Ending::TimedOut,
                Ok(_) => {}
                Err(source) => return Err(ProcessError::Wait { program, source }),
            }
        };
        drop(tree);

        // Only time spent waiting counts, so that a slow `accept` or a busy machine loses no output.
        let mut waits = DRAIN.as_millis() / POLL.as_millis();
        let mut pieces_left = 256;
        while ending != Ending::Overflowed && waits > 0 && pieces_left > 0 {
            match pieces.recv_timeout(POLL) {
                Ok((stream, bytes)) if !accept(stream, &bytes) => ending = Ending::Overflowed,
                Ok(_) => pieces_left -= 1,
                Err(RecvTimeoutError::Timeout) => waits -= 1,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(ending)
    }
}

fn forward(stream: Stream, mut pipe: io::PipeReader, sender: &SyncSender<(Stream, Vec<u8>)>) {
    let mut buffer = vec![0; 64 * 1024];
    loop {
        match pipe.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(count) if count > 0 && sender.send((stream, buffer[..count].to_vec())).is_ok() => {}
            _ => return,
        }
    }
}
