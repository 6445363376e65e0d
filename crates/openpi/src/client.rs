//! The robot's end. Each error completes a sentence that begins with the server.

use std::{
    io::ErrorKind,
    net::{TcpStream, ToSocketAddrs},
    time::{Duration, Instant},
};

use tungstenite::{
    ClientRequestBuilder, Error, HandshakeError, Message as Frame, WebSocket, client::client_with_config,
    http::Uri,
};

use crate::{
    KEY_VARIABLE, Message, authorization,
    wire::{self, Wire},
};

const DEFAULT_PORT: u16 = 8000;
const MAX_REPLY_MEGABYTES: usize = 4;
const LONGEST_CONNECT: Duration = Duration::from_secs(10);
/// A traceback ends with its cause.
const SHOWN_LINES: usize = 6;

pub struct Client {
    socket: WebSocket<Wire>,
    patience: Duration,
    /// What the server said first.
    pub metadata: Message,
}

impl Client {
    /// `None` unless `address` is `ws://HOST` with at most a port and a path.
    pub fn parse_address(address: &str) -> Option<String> {
        let uri: Uri = address.parse().ok()?;
        let (host, authority) = (uri.host().filter(|host| !host.is_empty())?, uri.authority()?.as_str());
        let port = if authority == host {
            DEFAULT_PORT
        } else {
            uri.port_u16().filter(|_| !authority.contains('@'))?
        };
        let path = uri.path_and_query().map_or("", |path| path.as_str().trim_end_matches('/'));
        uri.scheme_str()?.eq_ignore_ascii_case("ws").then(|| format!("ws://{host}:{port}{path}"))
    }

    /// `address` is from [`Self::parse_address`].
    pub fn connect(address: &str, key: Option<&str>, patience: Duration) -> Result<Self, String> {
        let uri: Uri = address.parse().expect("the address was parsed");
        let unreachable = |cause| format!("cannot be reached: {cause}; start it, or check the address");
        let mut stream = Err(ErrorKind::NotFound.into());
        for place in
            uri.authority().expect("it has a host").as_str().to_socket_addrs().map_err(unreachable)?
        {
            stream = stream.or_else(|_| TcpStream::connect_timeout(&place, patience.min(LONGEST_CONNECT)));
        }
        let wire = stream.and_then(|stream| Wire::new(stream, patience)).map_err(unreachable)?;
        let request = key.iter().fold(ClientRequestBuilder::new(uri), |request, key| {
            request.with_header("Authorization", authorization(key))
        });
        let (socket, _) = client_with_config(request, wire, wire::config(MAX_REPLY_MEGABYTES)).map_err(
            |error| match error {
                HandshakeError::Failure(error) => explain(error, patience),
                HandshakeError::Interrupted(_) => unreachable!("the wire blocks"),
            },
        )?;
        let mut client = Self { socket, patience, metadata: Message::default() };
        client.metadata = client.receive()?;
        Ok(client)
    }

    pub fn infer(&mut self, observation: Message) -> Result<Message, String> {
        self.socket.get_mut().deadline = Some(Instant::now() + self.patience);
        self.socket
            .send(Frame::binary(observation.encode()))
            .map_err(|error| explain(error, self.patience))?;
        self.receive()
    }

    fn receive(&mut self) -> Result<Message, String> {
        loop {
            match self.socket.read().map_err(|error| explain(error, self.patience))? {
                Frame::Binary(bytes) => {
                    return Message::decode(&bytes).map_err(|what| format!("sent {what}"));
                }
                Frame::Text(text) => {
                    let lines: Vec<_> = text
                        .lines()
                        .map(|line| format!("{:.300}", line.replace(char::is_control, " ")))
                        .collect();
                    return Err(format!(
                        "reported an error:\n{}",
                        lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
                    ));
                }
                Frame::Close(_) => return Err(explain(Error::ConnectionClosed, self.patience)),
                _ => {}
            }
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // A server logs an error for a connection that ends without a word.
        self.socket.get_mut().deadline = Some(Instant::now() + Duration::from_millis(10));
        drop(self.socket.close(None));
    }
}

fn explain(error: Error, patience: Duration) -> String {
    use tungstenite::error::ProtocolError::{HandshakeIncomplete, ResetWithoutClosingHandshake};
    match error {
        Error::Io(cause) if cause.kind() == ErrorKind::TimedOut => format!(
            "is too slow: it gave no answer within {} s; if it needs longer, raise timeout_s in a --keys file",
            patience.as_secs_f32()
        ),
        Error::Io(_)
        | Error::ConnectionClosed
        | Error::Protocol(HandshakeIncomplete | ResetWithoutClosingHandshake) => {
            "closed the connection; see its log, and start it again".into()
        }
        Error::Capacity(_) => format!("sent more than the {MAX_REPLY_MEGABYTES} MB allowed for a reply"),
        Error::Http(response) if [401, 403].contains(&response.status().as_u16()) => {
            format!("refused the connection; put its key in {KEY_VARIABLE}")
        }
        Error::HttpFormat(_) => {
            format!("cannot be sent the key; keep {KEY_VARIABLE} to plain ASCII on one line")
        }
        other => format!("does not speak openpi's protocol: {other}"),
    }
}
