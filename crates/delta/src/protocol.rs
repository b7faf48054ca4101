//! Delta's table features: which ones a table needs, and which ones penstock honours.

use std::collections::{BTreeMap, BTreeSet};

use penstock_core::{Error, Result};
use penstock_spark_values::Type;
use serde::{Deserialize, Serialize};

use crate::Definition;

const NTZ: &str = "timestampNtz";
const CHANGE_FEED: &str = "changeDataFeed";

/// Each with the writer version that implies it, from before tables listed their features.
const IMPLIED: [(u32, &str); 7] = [
    (2, "appendOnly"),
    (2, "invariants"),
    (3, "checkConstraints"),
    (4, CHANGE_FEED),
    (4, "generatedColumns"),
    (5, "columnMapping"),
    (6, "identityColumns"),
];

/// These, like the implied ones, ask nothing of a writer until the table makes use of them.
const ALSO_WRITTEN: [&str; 5] =
    [NTZ, "deletionVectors", "domainMetadata", "v2Checkpoint", "vacuumProtocolCheck"];

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Protocol {
    pub min_reader_version: u32,
    pub min_writer_version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    reader_features: Option<BTreeSet<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    writer_features: Option<BTreeSet<String>>,
}

impl Default for Protocol {
    fn default() -> Self {
        let (reader_features, writer_features) = (None, None);
        Self { min_reader_version: 1, min_writer_version: 2, reader_features, writer_features }
    }
}

impl Protocol {
    pub fn features(&self) -> BTreeSet<String> {
        let implied = IMPLIED.iter().filter(|(since, _)| *since <= self.min_writer_version);
        self.writer_features.clone().unwrap_or(implied.map(|own| own.1.to_owned()).collect())
    }

    /// This one, raised as far as `definition` needs.
    pub fn raised_for(&self, definition: &Definition) -> Self {
        let columns = || definition.columns.iter();
        let is_on = |key| is_on(&definition.properties, key);
        let has_ntz = columns().any(|own| own.data_type.contains(&|t| *t == Type::TimestampNtz));
        let needs = [
            (NTZ, has_ntz),
            (CHANGE_FEED, is_on("delta.enableChangeDataFeed")),
            ("appendOnly", is_on("delta.appendOnly")),
            ("invariants", columns().any(|column| !column.is_nullable)),
        ];
        let mut features = self.features();
        features.extend(needs.iter().filter(|need| need.1).map(|need| need.0.to_owned()));
        if features == self.features() {
            return self.clone();
        }
        if !has_ntz && self.writer_features.is_none() {
            let min_writer_version = if features.contains(CHANGE_FEED) { 4 } else { 2 };
            return Self { min_writer_version, ..self.clone() };
        }
        let mut raised = Self { min_writer_version: 7, ..self.clone() };
        if has_ntz {
            let for_readers =
                features.iter().filter(|own| [NTZ, "columnMapping"].contains(&&***own));
            raised.reader_features.get_or_insert_default().extend(for_readers.cloned());
            raised.min_reader_version = 3;
        }
        Self { writer_features: Some(features), ..raised }
    }

    /// A feature that a writer must honour, and that penstock does not.
    pub fn unkept_feature(&self) -> Option<String> {
        let is_kept = |name: &str| {
            ALSO_WRITTEN.contains(&name) || IMPLIED.iter().any(|implied| implied.1 == name)
        };
        self.features().into_iter().find(|name| !is_kept(name))
    }
}

pub fn is_on(properties: &BTreeMap<String, String>, key: &str) -> bool {
    properties.get(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

/// Refuses the properties that would promise readers what penstock does not write.
pub fn check_properties(properties: &BTreeMap<String, String>) -> Result<()> {
    const REFUSED: [&str; 12] = [
        "delta.checkpointpolicy",
        "delta.columnmapping.mode",
        "delta.constraints.",
        "delta.enabledeletionvectors",
        "delta.enableicebergcompat",
        "delta.enableincommittimestamps",
        "delta.enablerowtracking",
        "delta.enabletypewidening",
        "delta.feature.",
        "delta.minreaderversion",
        "delta.minwriterversion",
        "delta.universalformat.",
    ];
    let is_refused = |(key, value): &(&String, &String)| {
        let is_off = ["false", "none", "classic"].contains(&value.to_lowercase().as_str());
        !is_off && REFUSED.iter().any(|start| key.to_lowercase().starts_with(start))
    };
    match properties.iter().find(is_refused) {
        Some((key, value)) => {
            let error = Error::unsupported(format!("the table property {key} = {value}"));
            Err(error.hint("leave it out"))
        }
        None => Ok(()),
    }
}
