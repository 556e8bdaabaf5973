//! One TCP port: whether it accepts, which certificates it shows, and the status of a request.

use std::fmt::{self, Display};
use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, ClientConnection, DigitallySignedStruct, SignatureScheme, StreamOwned};

use super::socket::Timed;
use crate::site::Host;
use crate::site::observed::{Failure, Session};

/// Certificates are still in DER.
pub(super) type Reply = Result<Session<Vec<u8>>, Failure>;

/// What is said once the connection is made. It never includes a credential.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Talk {
    pub tls: bool,
    /// Each is a method and its target, and gets a connection of its own.
    pub requests: Vec<String>,
}

/// Clauses that follow "connect to ...".
impl Display for Talk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.tls { ", read its certificates" } else { "" })?;
        self.requests.iter().try_for_each(|request| write!(f, ", send {request}"))
    }
}

/// `host` is what a client would ask for. The timeout covers the whole conversation.
pub(super) fn visit(peer: SocketAddr, host: &Host, talk: &Talk, timeout: Duration) -> Reply {
    let deadline = Instant::now() + timeout;
    let first = Timed::connect(peer, deadline)?;
    let (keeper, mut statuses) = (Arc::new(Keeper::default()), Vec::new());
    let converse = |first: Timed, statuses: &mut Vec<(String, u16)>| -> io::Result<()> {
        let mut stream = open(first, peer, host, talk.tls.then_some(&keeper))?;
        for request in &talk.requests {
            if !statuses.is_empty() {
                drop(stream);
                stream = open(Timed::connect(peer, deadline)?, peer, host, talk.tls.then_some(&keeper))?;
            }
            statuses.push((request.clone(), status_of(&mut *stream, request, &authority(host, peer.port()))?));
        }
        Ok(())
    };
    let cut_short = converse(first, &mut statuses).err().map(Failure::from);
    Ok(Session { chain: keeper.0.get().cloned().unwrap_or_default(), statuses, cut_short })
}

/// `host:port`, as a URL has it.
pub(super) fn authority(host: &Host, port: u16) -> String {
    host.address().map_or_else(|| format!("{host}:{port}"), |address| SocketAddr::new(address, port).to_string())
}

trait Stream: Read + Write {}

impl<S: Read + Write> Stream for S {}

fn open(mut stream: Timed, peer: SocketAddr, host: &Host, tls: Option<&Arc<Keeper>>) -> io::Result<Box<dyn Stream>> {
    let Some(keeper) = tls else { return Ok(Box::new(stream)) };
    let config = ClientConfig::builder_with_provider(Arc::new(provider()))
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?
        .dangerous()
        .with_custom_certificate_verifier(keeper.clone())
        .with_no_client_auth();
    let name = ServerName::try_from(host.to_string()).unwrap_or_else(|_| peer.ip().into());
    let mut connection = ClientConnection::new(Arc::new(config), name).map_err(io::Error::other)?;
    while connection.is_handshaking() {
        connection.complete_io(&mut stream)?;
    }
    Ok(Box::new(StreamOwned::new(connection, stream)))
}

#[allow(deprecated, reason = "it lacks post-quantum key exchange, and we send no secret")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Reads no further than the status code.
fn status_of(stream: &mut dyn Stream, request: &str, authority: &str) -> io::Result<u16> {
    let authority = request.strip_prefix("CONNECT ").unwrap_or(authority);
    if request.contains(char::is_control) || authority.contains(char::is_control) {
        return Err(io::Error::other("the name cannot stand in a request"));
    }
    let text = format!("{request} HTTP/1.1\r\nHost: {authority}\r\nUser-Agent: preshift\r\nConnection: close\r\n\r\n");
    stream.write_all(text.as_bytes())?;
    stream.flush()?;
    let mut opening = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut opening)?;
    let opening = str::from_utf8(&opening).ok().filter(|opening| opening.starts_with("HTTP/"));
    let status = opening.and_then(|opening| opening.split_once(' ')?.1.parse().ok());
    status.ok_or_else(|| io::Error::other("answered with something other than HTTP"))
}

/// Takes any chain and keeps it for the rules to judge. Nothing secret is sent, so nothing needs trust.
#[derive(Debug, Default)]
struct Keeper(OnceLock<Vec<Vec<u8>>>);

impl ServerCertVerifier for Keeper {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        others: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        self.0.get_or_init(|| [leaf.to_vec()].into_iter().chain(others.iter().map(|der| der.to_vec())).collect());
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let mut schemes = provider().signature_verification_algorithms.supported_schemes();
        schemes.push(SignatureScheme::ECDSA_NISTP521_SHA512);
        schemes
    }
}
