//! The server that takes a mail.

use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{Tls, TlsParameters};
use lettre::{Message, SmtpTransport, Transport};
use penstock_core::{Code, Error, Result};
use penstock_hop_model::password;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ActionContext;
use crate::network::{PATIENCE, interruptibly};

const METADATA_KIND: &str = "MailServerConnection";

/// The SMTP server. The aliases are the names in a mail server connection.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Server {
    /// Its name or address.
    #[serde(alias = "serverHost")]
    server: String,
    /// Its port; empty for 25, or 465 with `SSL`.
    #[serde(alias = "serverPort")]
    port: String,
    /// Logs in.
    #[serde(alias = "useAuthentication")]
    use_auth: bool,
    /// The user.
    #[serde(alias = "username")]
    auth_user: String,
    /// The password.
    #[serde(alias = "password")]
    auth_password: String,
    /// Sends the password as an OAuth 2 token, if the connection is encrypted.
    #[serde(alias = "useXOAuth2")]
    usexoauth2: bool,
    /// Encrypts the connection.
    #[serde(alias = "useSecureAuthentication")]
    use_secure_auth: bool,
    /// `TLS` or `TLS 1.2` for STARTTLS; anything else encrypts from the start.
    #[serde(alias = "secureConnectionType")]
    secureconnectiontype: String,
    /// With STARTTLS, the hosts whose certificates are not checked, between spaces; `*` for all.
    #[serde(alias = "trustedHosts")]
    trusted_hosts: String,
    /// With STARTTLS, the certificate must name the server, unless this is off.
    #[serde(alias = "checkServerIdentity")]
    check_server_identity: Option<bool>,
}

impl Server {
    pub fn named(cx: &ActionContext, name: &str) -> Result<Self> {
        cx.host.project.required_metadata(METADATA_KIND, name)
    }

    pub fn send(&self, cx: &ActionContext, message: Message) -> Result<()> {
        let host = cx.resolve(&self.server)?.trim().to_owned();
        if host.is_empty() {
            return Err(Error::invalid("no mail server is named"));
        }
        let tls = self.tls(cx, &host)?;
        let usual_port = if matches!(tls, Tls::Wrapper(_)) { 465 } else { 25 };
        let port = cx.number("the port", &self.port)?.unwrap_or(usual_port);
        let mut builder =
            SmtpTransport::builder_dangerous(&host).port(port).tls(tls).timeout(Some(PATIENCE));
        if self.use_auth {
            let secret = password(&cx.variables, &self.auth_password)?;
            builder = builder.credentials(Credentials::new(
                cx.resolve(&self.auth_user)?,
                secret.expose().into(),
            ));
        }
        if self.usexoauth2 && self.use_secure_auth {
            builder = builder.authentication(vec![Mechanism::Xoauth2]);
        }
        interruptibly(cx.run, move || {
            let failed = |cause| {
                Error::new(Code::Io, format!("cannot send the mail to {host}:{port}: {cause}"))
            };
            builder.build().send(&message).map(drop).map_err(failed)
        })
    }

    fn tls(&self, cx: &ActionContext, host: &str) -> Result<Tls> {
        if !self.use_secure_auth {
            return Ok(Tls::None);
        }
        let starts_plain = self.secureconnectiontype.starts_with("TLS");
        let trusted = cx.resolve(&self.trusted_hosts)?;
        let is_trusted =
            trusted.split_whitespace().any(|name| name == "*" || name.eq_ignore_ascii_case(host));
        let parameters = TlsParameters::builder(host.to_owned())
            .dangerous_accept_invalid_certs(starts_plain && is_trusted)
            .dangerous_accept_invalid_hostnames(
                starts_plain && self.check_server_identity == Some(false),
            )
            .build()
            .map_err(|cause| Error::failed(format!("cannot set up encryption: {cause}")))?;
        Ok(if starts_plain { Tls::Required(parameters) } else { Tls::Wrapper(parameters) })
    }
}
