//! The connection under the WebSocket, with a deadline that a trickle of bytes cannot put off.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
    time::{Duration, Instant},
};

use tungstenite::protocol::WebSocketConfig;

#[derive(Debug)]
pub struct Wire {
    pub stream: TcpStream,
    pub deadline: Option<Instant>,
}

pub fn config(max_megabytes: usize) -> Option<WebSocketConfig> {
    let limit = Some(max_megabytes << 20);
    Some(WebSocketConfig::default().max_message_size(limit).max_frame_size(limit))
}

impl Wire {
    pub fn new(stream: TcpStream, patience: Duration) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self { stream, deadline: Some(Instant::now() + patience) })
    }

    fn in_time<T>(&mut self, work: impl FnOnce(&mut TcpStream) -> io::Result<T>) -> io::Result<T> {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if left == Some(Duration::ZERO) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.stream.set_read_timeout(left)?;
        self.stream.set_write_timeout(left)?;
        // Unix calls a time-out WouldBlock, which the WebSocket would take for a pause.
        work(&mut self.stream).map_err(|cause| match cause.kind() {
            io::ErrorKind::WouldBlock => io::ErrorKind::TimedOut.into(),
            _ => cause,
        })
    }
}

impl Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.in_time(|stream| stream.read(buffer))
    }
}

impl Write for Wire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.in_time(|stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
