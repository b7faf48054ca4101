//! What packages and catalogs hold. It may be confidential, so a viewer sees only names.

use std::path::{Path, PathBuf};

use penstock_control::protocol::TABLE_COMMAND;
use penstock_control::rows::{ROW_COUNTS, Rows, TableLook};
use penstock_control::{Catalog, CatalogVersion, LayerKind, Package, Refusal, Result, Role};
use penstock_rest::{Call, Json, Query, get};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Endpoints, State};
use crate::package;

const USUAL_ROWS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PackagedPath {
    path: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Look {
    /// Of the catalog; by default the latest.
    version: Option<u64>,
    /// From 1 to 10,000; by default 100.
    limit: Option<usize>,
}

pub fn all() -> Endpoints {
    vec![
        get("/packages/{package}/files", "Lists a package's files")
            .to(|server: State, call, ()| package::files(&zip(server, call)?).map(Json)),
        get("/packages/{package}/text", "Shows a text file of a package").needs(Role::Deployer).to(
            |server: State, call, Query(PackagedPath { path })| {
                package::text(&zip(server, call)?, &path).map(Json)
            },
        ),
        get("/catalogs/{catalog}/layers/{layer}/rows", "Shows a layer's first rows")
            .needs(Role::Operator)
            .to(rows),
    ]
}

fn zip(server: State, call: &Call) -> Result<PathBuf> {
    let package: Package = server.read(|records| records.get(call.path("package")))?;
    Ok(server.folder().package(&package.sha256))
}

fn rows(server: State, call: &mut Call, Query(look): Query<Look>) -> Result<Json<Rows>> {
    let (layer, rows) = (call.path("layer"), look.limit.unwrap_or(USUAL_ROWS));
    Refusal::unless_within("limit", rows, ROW_COUNTS)?;
    let (location, version) = server.read(|records| {
        let catalog: Catalog = records.named(call.path("catalog"))?;
        let location = Path::new(&catalog.location).join(layer);
        if catalog.layers.get(layer) == Some(&LayerKind::Volatile) {
            return Ok((location, None));
        }
        let missing = || Refusal::missing("layer", layer);
        let number = look.version.or(catalog.latest_version).ok_or_else(missing)?;
        let version: CatalogVersion = records.numbered(catalog.name, number.to_string())?;
        Ok((location, Some(version.layers.get(layer).ok_or_else(missing)?.version)))
    })?;
    let look = TableLook { location, version, rows };
    let answer: penstock_core::Result<Rows> = server
        .ask(TABLE_COMMAND, &server.folder().scratch(), &look)?
        .unwrap_or_else(|| Err(penstock_core::Error::limit("it crashed, or took over a minute")));
    answer.map(Json).map_err(|error| Refusal::conflict("unreadable", &error.message))
}
