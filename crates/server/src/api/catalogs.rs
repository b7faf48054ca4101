//! Catalogs and their versions.

use penstock_control::{Catalog, CatalogVersion, NewCatalog, Result};
use penstock_control_store::{Paging, Records};
use penstock_rest::{Call, Json, Query, delete, get, post};

use super::{Endpoints, State, list};

fn catalog(records: &Records, call: &Call) -> Result<Catalog> {
    records.named(call.path("catalog"))
}

pub fn all() -> Endpoints {
    const VERSIONS: &str = "/catalogs/{catalog}/versions";
    vec![
        get("/catalogs", "Lists catalogs").to(list::<Catalog>),
        post("/catalogs", "Creates a catalog").to(
            |server: State, call, Json(new): Json<NewCatalog>| {
                let catalog = server.new_catalog(new)?;
                server.once(call, |records| records.add_catalog(catalog))
            },
        ),
        get("/catalogs/{catalog}", "Shows a catalog")
            .to(|server: State, call, ()| server.show(|own| catalog(own, call))),
        delete("/catalogs/{catalog}", "Deletes a catalog's record, and never its data")
            .to(|server: State, call, ()| server.write(|own| own.delete(&catalog(own, call)?))),
        get(VERSIONS, "Lists a catalog's versions").to(
            |server: State, call, Query(paging): Query<Paging>| {
                server.show(|own| {
                    own.page::<CatalogVersion>(&[("parent", catalog(own, call)?.name)], paging)
                })
            },
        ),
        post(VERSIONS, "Adopts the tables as they are, as the next version").to(
            |server: State, call, ()| {
                let seen = server.look_at(&server.read(|records| catalog(records, call))?)?;
                let adopted =
                    server.once(call, |records| records.adopt(&catalog(records, call)?, seen))?;
                server.tell_streams(&adopted.0.catalog).map(|()| adopted)
            },
        ),
        get("/catalogs/{catalog}/versions/{number}", "Shows a catalog version").to(
            |server: State, call, ()| {
                server.show(|own| {
                    own.numbered::<CatalogVersion>(catalog(own, call)?.name, call.path("number"))
                })
            },
        ),
    ]
}
