//! The socket, with or without TLS.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;

use axum_server::tls_rustls::RustlsConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::signal::unix::{SignalKind, signal};

use crate::{Access, Api};

pub struct Tls(RustlsConfig);

impl Tls {
    /// Both files are PEM.
    pub fn load(certificates: &Path, key: &Path) -> io::Result<Self> {
        let chain = CertificateDer::pem_file_iter(certificates).and_then(Iterator::collect);
        let (chain, key) = (chain.map_err(io::Error::other)?, PrivateKeyDer::from_pem_file(key));
        let key = key.map_err(io::Error::other)?;
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let configuration = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
        Ok(Self(RustlsConfig::from_config(Arc::new(configuration.map_err(io::Error::other)?))))
    }
}

pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<Tls>,
}

impl Listener {
    pub fn bind(address: SocketAddr, tls: Option<Tls>) -> io::Result<Self> {
        let socket = TcpListener::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Self { address: socket.local_addr()?, socket, tls })
    }

    /// By which this machine reaches it.
    pub fn url(&self) -> String {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        match self.address.ip().is_unspecified() {
            true => format!("{scheme}://127.0.0.1:{}", self.address.port()),
            false => format!("{scheme}://{}", self.address),
        }
    }

    /// Serves until SIGINT or SIGTERM. `announce` is called once those are caught.
    pub fn serve<S: Access>(self, api: Api<S>, announce: impl FnOnce()) -> io::Result<()> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let outcome = runtime.block_on(async {
            let (mut interrupt, mut end) =
                (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
            let service = api.router(self.address.port()).into_make_service();
            let server = axum_server::from_tcp(self.socket)?;
            let serving = async {
                let plain = axum_server::accept::NoDelayAcceptor::new();
                match self.tls {
                    Some(Tls(tls)) => {
                        let secure =
                            axum_server::tls_rustls::RustlsAcceptor::new(tls).acceptor(plain);
                        server.acceptor(secure).serve(service).await
                    }
                    None => server.acceptor(plain).serve(service).await,
                }
            };
            announce();
            tokio::select! {
                outcome = serving => outcome,
                _ = interrupt.recv() => Ok(()),
                _ = end.recv() => Ok(()),
            }
        });
        runtime.shutdown_background();
        outcome
    }
}
