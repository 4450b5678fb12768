use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use belay_engine::{Engine, Error, Result, api::Caller};
use interprocess::local_socket::{ListenerOptions, Stream, prelude::*};
use serde_json::Value;
use tempfile::TempDir;

use super::{Message, address_file, socket_in, socket_name};

/// A hook's event with a command's whole output is the largest call.
const LARGEST_CALL: u64 = 32 * 1024 * 1024;

pub struct Listener {
    address: String,
    address_file: PathBuf,
    stopping: Arc<AtomicBool>,
    accepting: thread::JoinHandle<()>,
    _folder: Option<TempDir>,
}

impl Listener {
    pub fn start(engine: Engine) -> Result<Self> {
        let (run_dir, address_file) = (engine.home().run_dir(), address_file(engine.home()));
        let listen = || {
            let (address, folder) = new_address(&run_dir)?;
            // The engine's lock proves that a socket which is there already is a dead one's.
            let listener = ListenerOptions::new().name(socket_name(&address)?).try_overwrite(true).create_sync()?;
            #[cfg(unix)]
            fs::set_permissions(&address, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
            match belay_system::replace(&address_file, address.as_bytes()) {
                // A socket takes no room on a full disk, and in its usual place it is found without the file.
                Err(_) if socket_in(&run_dir).as_ref() == Some(&address) => drop(fs::remove_file(&address_file)),
                written => written?,
            }
            Ok::<_, io::Error>((listener, address, folder))
        };
        let (listener, address, folder) =
            listen().map_err(Error::file("open the command line's channel in", &run_dir))?;
        let stopping = Arc::new(AtomicBool::new(false));
        let stopped = stopping.clone();
        let accepting = thread::spawn(move || {
            for connection in listener.incoming().take_while(|_| !stopped.load(Ordering::Relaxed)) {
                let engine = engine.clone();
                let started =
                    connection.and_then(|stream| thread::Builder::new().spawn(move || answer(&engine, stream)));
                if let Err(error) = started {
                    tracing::warn!(%error, "could not take a call from the command line");
                    // The cause, such as a lack of file descriptors, is not gone at once.
                    thread::sleep(Duration::from_millis(100));
                }
            }
        });
        Ok(Self { address, address_file, stopping, accepting, _folder: folder })
    }

    pub fn stop(self) {
        self.stopping.store(true, Ordering::Relaxed);
        let _ = fs::remove_file(&self.address_file);
        // A last connection wakes the thread that waits for one.
        if socket_name(&self.address).and_then(Stream::connect).is_ok() {
            let _ = self.accepting.join();
        }
    }
}

/// Where the home's path is too long, the socket gets a private temporary folder.
#[cfg(unix)]
fn new_address(run_dir: &Path) -> io::Result<(String, Option<TempDir>)> {
    if let Some(address) = socket_in(run_dir) {
        return Ok((address, None));
    }
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("belay-").permissions(private).tempdir_in("/tmp")?;
    Ok((socket_in(folder.path()).unwrap_or_default(), Some(folder)))
}

/// Random, so that another user cannot take the name first.
#[cfg(windows)]
fn new_address(_: &Path) -> io::Result<(String, Option<TempDir>)> {
    let random = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::process::id());
    Ok((format!(r"\\.\pipe\belay-{random:016x}"), None))
}

fn answer(engine: &Engine, stream: Stream) -> io::Result<()> {
    let mut line = String::new();
    if BufReader::new((&stream).take(LARGEST_CALL)).read_line(&mut line)? == 0 {
        return Ok(());
    }
    let call = || {
        let message: Message =
            serde_json::from_str(&line).map_err(|cause| Error::new(format!("malformed call: {cause}")))?;
        engine.call_json(Caller::CommandLine, &message.call, message.request)
    };
    let answer: Result<Value> = catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|_| Err(Error::new("Belay failed while answering").next("This is a bug in Belay.")));
    (&stream).write_all(format!("{}\n", serde_json::to_string(&answer)?).as_bytes())
}
