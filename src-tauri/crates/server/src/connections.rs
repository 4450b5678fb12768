use std::{
    io,
    net::SocketAddr,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use axum::serve::Listener;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
};

/// Far more than any number of assistants keep open. Without a limit, a leak in one of them would use up the file
/// descriptors that recording needs.
const MOST_CONNECTIONS: usize = 200;

/// A listener that turns connections away past [`MOST_CONNECTIONS`].
pub struct Connections {
    listener: TcpListener,
    places: Arc<Semaphore>,
}

pub struct Connection {
    stream: TcpStream,
    _place: OwnedSemaphorePermit,
}

impl Connections {
    pub fn new(listener: TcpListener) -> Self {
        Self { listener, places: Arc::new(Semaphore::new(MOST_CONNECTIONS)) }
    }
}

impl Listener for Connections {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        loop {
            let (stream, address) = Listener::accept(&mut self.listener).await;
            // An answer is written in parts, and Nagle's algorithm would hold the last one back for 40 ms.
            let _ = stream.set_nodelay(true);
            if let Ok(place) = self.places.clone().try_acquire_owned() {
                return (Connection { stream, _place: place }, address);
            }
            let why =
                format!("Belay serves at most {MOST_CONNECTIONS} connections at once. Close some, and try again.");
            let answer = format!(
                "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{why}",
                why.len()
            );
            let _ = stream.into_std().and_then(|mut stream| {
                // Closing with the request unread would reset the connection, and lose the answer.
                let _ = io::Read::read(&mut stream, &mut [0; 8192]);
                io::Write::write_all(&mut stream, answer.as_bytes())
            });
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
