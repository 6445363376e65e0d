//! The policy's end: a thread and a policy's state for each connection.

use std::{
    io::{self, Read, Write},
    net::{TcpListener, TcpStream},
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::{Duration, Instant},
};

use subtle::ConstantTimeEq;
use tungstenite::{
    Error, Message as Frame, WebSocket, accept_hdr_with_config,
    handshake::server::{Callback, ErrorResponse, Request, Response},
    http::StatusCode,
    protocol::{CloseFrame, frame::coding::CloseCode},
};

use crate::{
    Message, authorization,
    wire::{self, Wire},
};

const MAX_MEGABYTES: usize = 16;
const MAX_CONNECTIONS: usize = 256;
const HANDSHAKE: Duration = Duration::from_secs(5);
const HEALTH_REQUEST: &[u8] = b"GET /healthz ";

/// Answers until the process ends. An error from a policy goes to its client, and ends that connection.
pub fn serve<Policy: FnMut(&Message) -> Result<Message, String>>(
    listener: &TcpListener,
    key: Option<&str>,
    metadata: &Message,
    new_policy: impl Fn() -> Policy + Sync,
) {
    let connections = AtomicUsize::new(0);
    thread::scope(|scope| {
        for stream in
            listener.incoming().flatten().filter(|_| connections.load(Ordering::Relaxed) < MAX_CONNECTIONS)
        {
            let (seat, new_policy) = (Seat::take(&connections), &new_policy);
            let attend = move || {
                let _seat = seat;
                if let Ok(Some(mut socket)) = admit(stream, key) {
                    // A client that has gone needs no telling.
                    drop(converse(&mut socket, metadata, new_policy()));
                }
            };
            drop(thread::Builder::new().spawn_scoped(scope, attend));
        }
    });
}

struct Seat<'a>(&'a AtomicUsize);

impl<'a> Seat<'a> {
    fn take(taken: &'a AtomicUsize) -> Self {
        taken.fetch_add(1, Ordering::Relaxed);
        Self(taken)
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

struct Doorkeeper<'a>(Option<&'a str>);

impl Callback for Doorkeeper<'_> {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let given = request.headers().get("authorization").map_or(&[][..], |value| value.as_bytes());
        let is_welcome = match self.0 {
            Some(key) => given.ct_eq(authorization(key).as_bytes()).into(),
            // Any page in a browser can reach loopback, and only browsers send an origin.
            None => !request.headers().contains_key("origin"),
        };
        let mut refusal = ErrorResponse::new(None);
        *refusal.status_mut() = StatusCode::UNAUTHORIZED;
        if is_welcome { Ok(response) } else { Err(refusal) }
    }
}

fn admit(stream: TcpStream, key: Option<&str>) -> io::Result<Option<WebSocket<Wire>>> {
    let mut start = [0; HEALTH_REQUEST.len()];
    stream.set_read_timeout(Some(HANDSHAKE))?;
    stream.peek(&mut start)?;
    let mut wire = Wire::new(stream, HANDSHAKE)?;
    if start == HEALTH_REQUEST {
        // Closing with the request unread would reset the connection.
        let _request_bytes = wire.read(&mut [0; 8192])?;
        return wire
            .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\nConnection: close\r\n\r\nOK\n")
            .map(|()| None);
    }
    Ok(accept_hdr_with_config(wire, Doorkeeper(key), wire::config(MAX_MEGABYTES)).ok())
}

fn converse(
    socket: &mut WebSocket<Wire>,
    metadata: &Message,
    mut policy: impl FnMut(&Message) -> Result<Message, String>,
) -> Result<(), Error> {
    socket.get_mut().deadline = None;
    socket.send(Frame::binary(metadata.clone().encode()))?;
    let problem = loop {
        let bytes = match socket.read() {
            Ok(Frame::Binary(bytes)) => bytes,
            Ok(Frame::Text(_)) => break "text is no observation; send MessagePack in a binary frame".into(),
            Ok(_) => continue,
            Err(Error::Capacity(_)) => {
                break format!("an observation may have {MAX_MEGABYTES} MB; send smaller pictures");
            }
            Err(error) => return Err(error),
        };
        let started = Instant::now();
        match Message::decode(&bytes).and_then(|observation| policy(&observation)) {
            Ok(reply) => {
                let timing = Message::default().with("infer_ms", 1000.0 * started.elapsed().as_secs_f64());
                socket.send(Frame::binary(reply.with("server_timing", timing).encode()))?;
            }
            Err(problem) => break problem,
        }
    };
    socket.get_mut().deadline = Some(Instant::now() + HANDSHAKE);
    socket.send(Frame::text(problem))?;
    socket.close(Some(CloseFrame { code: CloseCode::Error, reason: "".into() }))?;
    // A client that is still sending would lose the explanation to a reset.
    let wire = socket.get_mut();
    wire.stream.shutdown(std::net::Shutdown::Write)?;
    Ok(io::copy(wire, &mut io::sink()).map(drop)?)
}
