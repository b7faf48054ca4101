//! The transforms that give rows the technical keys of a dimension.

mod combination;
mod dimension;
mod versions;

use penstock_core::{Error, Result, quoted};
use penstock_databases::{Connection, Param};
use penstock_hop_pipeline::PlanContext;

pub use self::combination::CombinationLookup;
pub use self::dimension::DimensionLookup;
use crate::profile::Profile;

/// Where a new row's technical key comes from.
#[derive(Clone)]
enum KeySource {
    Generated,
    Sequence(String),
    /// One more than the greatest, which is known after the first.
    Maximum(Option<i64>),
}

impl KeySource {
    fn new(
        cx: &PlanContext,
        profile: &Profile,
        method: &str,
        schema: &str,
        sequence: &str,
    ) -> Result<Self> {
        match method.to_lowercase().as_str() {
            "autoinc" => Ok(Self::Generated),
            "sequence" => Ok(Self::Sequence(profile.quote_table(schema, &cx.resolve(sequence)))),
            "tablemax" | "" if cx.lane().copies > 1 => {
                Err(Error::invalid("several copies would give out the same keys")
                    .hint("take the keys from a sequence, or from the database"))
            }
            "tablemax" | "" => Ok(Self::Maximum(None)),
            other => Err(Error::invalid(format!("there is no creation method {}", quoted(other)))),
        }
    }

    /// Returns the new row's key. `table`, `key` and the columns are quoted.
    fn insert(
        &mut self,
        connection: &mut Connection,
        table: &str,
        key: &str,
        values: Vec<(String, Param)>,
    ) -> Result<i64> {
        let (mut columns, mut params): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        let next = match self {
            Self::Generated => return connection.insert_for_key(table, &columns, &params, key),
            Self::Sequence(name) => connection.next_values(name, 1)?.pop().unwrap_or_default(),
            Self::Maximum(Some(last)) => *last + 1,
            Self::Maximum(None) => {
                connection.integer(&format!("SELECT MAX({key}) FROM {table}"), &[])?.unwrap_or(0)
                    + 1
            }
        };
        if let Self::Maximum(last) = self {
            *last = Some(next);
        }
        columns.push(key.to_owned());
        params.push(Param::integer(next));
        connection.insert_row(table, &columns, &params).map(|()| next)
    }
}

fn time_param(profile: &Profile, millis: i64) -> Param<'static> {
    let value = crate::values::moment(i128::from(millis) * 1_000_000, profile.rules.zone);
    Param { kind: penstock_databases::Kind::Timestamp, value }
}

fn now(profile: &Profile) -> Param<'static> {
    time_param(profile, chrono::Utc::now().timestamp_millis())
}
