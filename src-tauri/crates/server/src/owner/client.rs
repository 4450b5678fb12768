use std::{
    fs,
    io::{self, BufRead, BufReader, Write},
};

use belay_engine::{Error, Home, Result, api::Call};
use interprocess::local_socket::{Stream, prelude::*};

use super::{Message, address_file, socket_in, socket_name};

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("Belay is not running\nStart the app (`belay-app`), or `belay serve` where there is no desktop.")]
    NotRunning,
    #[error(transparent)]
    Failed(Error),
}

/// The command line's way to whichever engine is running.
pub struct Owner {
    address: String,
}

impl Owner {
    pub fn connect(home: &Home) -> Result<Self, ConnectError> {
        let file = address_file(home);
        let address = fs::read_to_string(&file).or_else(|error| socket_in(&home.run_dir()).ok_or(error));
        let reached = address.map(|address| Self { address }).and_then(|owner| owner.open().map(|_| owner));
        reached.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused => ConnectError::NotRunning,
            _ => ConnectError::Failed(
                Error::file("reach Belay through", &file)(error).next("Run this as the user who runs Belay."),
            ),
        })
    }

    fn open(&self) -> io::Result<Stream> {
        Stream::connect(socket_name(&self.address)?)
    }

    pub fn call<C: Call>(&self, request: C) -> Result<C::Answer> {
        let message =
            serde_json::to_string(&Message { call: C::NAME.into(), request: serde_json::to_value(request)? })?;
        let exchange = || {
            let (mut stream, mut answer) = (self.open()?, String::new());
            stream.write_all(format!("{message}\n").as_bytes())?;
            BufReader::new(stream).read_line(&mut answer)?;
            if answer.ends_with('\n') { Ok(answer) } else { Err(io::Error::from(io::ErrorKind::UnexpectedEof)) }
        };
        let answer = exchange().map_err(|cause| {
            Error::new(format!("Belay stopped before it answered ({cause})"))
                .next("Start it again; `belay status` shows how things stand.")
        })?;
        serde_json::from_str::<Result<C::Answer>>(&answer)?
    }
}
