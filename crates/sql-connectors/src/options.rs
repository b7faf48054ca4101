//! The options of a connector.

use std::collections::BTreeMap;

use penstock_core::{Error, Result, Secret, closest};
use penstock_databases::Address;
use penstock_feeds::kafka::Cluster;
use penstock_feeds::mqtt::Broker;
use serde::{Deserialize, Serialize};

/// Their names are in lower case.
#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub struct Options(pub BTreeMap<String, String>);

/// Shows no value, as one may be a secret.
impl std::fmt::Debug for Options {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}

impl Options {
    /// `known` lists the names, with spaces between them. One that ends in a dot is a prefix.
    pub fn new(pairs: &[(String, String)], known: &str) -> Result<Self> {
        let is_known = |name: &str| {
            known
                .to_lowercase()
                .split(' ')
                .any(|own| own == name || own.ends_with('.') && name.starts_with(own))
        };
        let all = BTreeMap::from_iter(
            pairs.iter().map(|(name, value)| (name.to_lowercase(), value.clone())),
        );
        all.iter()
            .filter(|(name, _)| name.contains("password") || name.contains("jaas"))
            .for_each(|(_, value)| drop(Secret::new(value)));
        let Some(name) = all.keys().find(|name| !is_known(name)) else { return Ok(Self(all)) };
        let hint = closest(name, known.split(' ')).map_or_else(
            || format!("there are {}", known.replace(' ', ", ")),
            |own| format!("did you mean {own}?"),
        );
        Err(Error::unsupported(format!("the option {name}")).hint(hint))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&name.to_lowercase()).map(String::as_str)
    }

    pub fn require(&self, name: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| Error::invalid(format!("the option {name} is missing")))
    }

    pub(crate) fn kafka(&self) -> Result<Cluster> {
        let servers = self
            .get("kafka.bootstrap.servers")
            .map_or_else(|| self.require("bootstrapServers"), Ok)?;
        Cluster::new(
            servers,
            self.0.iter().filter_map(|(name, value)| {
                Some((name.strip_prefix("kafka.")?.to_owned(), value.clone()))
            }),
        )
    }

    pub(crate) fn mqtt(&self) -> Result<Broker> {
        let (uri, user) =
            (self.require("url")?.to_owned(), self.get("user").unwrap_or_default().to_owned());
        let quality = self.get("qos").map_or(1, |own| own.parse().unwrap_or(u8::MAX));
        Ok(Broker {
            uri,
            user,
            password: Secret::new(self.get("password").unwrap_or_default()),
            quality,
        })
    }

    pub(crate) fn address(&self) -> Result<Address> {
        let mut address = Address::from_jdbc(self.require("url")?)?;
        ["user", "password", "ssl", "sslmode", "sslrootcert"]
            .iter()
            .for_each(|name| address.set(name, self.get(name).unwrap_or_default()));
        address.may_create = false;
        Ok(address)
    }
}
