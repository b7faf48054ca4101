//! How far a connection is encrypted and its server checked.

use std::path::PathBuf;
use std::sync::Arc;

use penstock_core::{Error, Result};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};

use crate::{Address, Dialect};

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Security {
    Plain,
    /// Encrypted if the server can, with any certificate.
    Preferred,
    /// Encrypted, with any certificate.
    Required,
    /// A trusted authority signed the certificate.
    Signed,
    /// And it is this host's.
    Verified,
}

pub struct Tls {
    pub security: Security,
    /// PEM. Without it, the system's authorities are trusted.
    pub authority: Option<PathBuf>,
}

impl Tls {
    /// The options and defaults are those of each JDBC driver.
    pub fn of(address: &Address) -> Result<Self> {
        const STORES: [&str; 6] = [
            "sslcert",
            "sslkey",
            "truststore",
            "keystore",
            "trustcertificatekeystoreurl",
            "clientcertificatekeystoreurl",
        ];
        if let Some(key) = STORES.iter().find(|key| address.option(key).is_some()) {
            return Err(Error::unsupported(format!(
                "the connection option {key} is not implemented"
            ))
            .hint(
                "sslrootcert names a PEM file of authorities; there are no client certificates",
            ));
        }
        // Drivers that build their own configuration take the process's provider.
        aws_lc_rs::default_provider().install_default().ok();
        let is_on = |key| address.flag(key) == Some(true);
        let mode = address.option("sslmode").map(|own| own.to_lowercase().replace('_', "-"));
        let security = match (mode.as_deref(), address.dialect) {
            (Some("disable" | "disabled"), _) => Security::Plain,
            (Some("allow" | "prefer" | "preferred"), _) => Security::Preferred,
            (Some("require" | "required" | "trust"), _) => Security::Required,
            (Some("verify-ca"), _) => Security::Signed,
            (Some("verify-full" | "verify-identity"), _) => Security::Verified,
            (Some(other), _) => return Err(Error::invalid(format!("there is no sslmode {other}"))),
            (None, Dialect::SqlServer)
                if address
                    .option("encrypt")
                    .is_some_and(|own| own.eq_ignore_ascii_case("false")) =>
            {
                Security::Plain
            }
            (None, Dialect::SqlServer) if is_on("trustservercertificate") => Security::Required,
            (None, Dialect::SqlServer) => Security::Verified,
            _ if address.option("sslfactory").is_some_and(|own| own.contains("NonValidating")) => {
                Security::Required
            }
            _ if is_on("ssl") => Security::Verified,
            _ if is_on("verifyservercertificate") => Security::Signed,
            _ if is_on("requiressl") => Security::Required,
            _ if address.flag("usessl") == Some(false) => Security::Plain,
            _ => Security::Preferred,
        };
        let authority = ["sslrootcert", "serversslcert", "servercertificate"]
            .iter()
            .find_map(|key| address.option(key));
        Ok(Self { security, authority: authority.map(PathBuf::from) })
    }

    pub fn client(&self) -> Result<ClientConfig> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let mut roots = RootCertStore::empty();
        match (&self.authority, self.security >= Security::Signed) {
            (_, false) => {}
            (None, true) => drop(
                roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs),
            ),
            (Some(path), true) => {
                let all = CertificateDer::pem_file_iter(path)
                    .map_err(|cause| Error::io("read", path, std::io::Error::other(cause)))?;
                roots.add_parsable_certificates(all.flatten());
            }
        }
        let strict = (self.security >= Security::Signed).then(|| {
            WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider.clone()).build()
        });
        let verifier = Verifier {
            strict: strict.transpose().map_err(Error::invalid)?,
            checks_name: self.security == Security::Verified,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder =
            ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(Error::internal)?.dangerous();
        Ok(builder.with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
    }
}

#[derive(Debug)]
struct Verifier {
    strict: Option<Arc<WebPkiServerVerifier>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Checked<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Checked<ServerCertVerified> {
        match self
            .strict
            .as_ref()
            .map(|strict| strict.verify_server_cert(own, chain, name, ocsp, now))
        {
            Some(Err(rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            ))) if !self.checks_name => Ok(ServerCertVerified::assertion()),
            verdict => verdict.unwrap_or(Ok(ServerCertVerified::assertion())),
        }
    }

    fn verify_tls12_signature(
        &self,
        text: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        crypto::verify_tls12_signature(text, own, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        text: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        crypto::verify_tls13_signature(text, own, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
