//! Packages, templates and their versions.

use penstock_control::{
    NewTemplate, NewTemplateVersion, Package, Refusal, Result, Template, TemplatePatch,
    TemplateVersion,
};
use penstock_control_store::{Paging, Records};
use penstock_rest::{Call, Json, Query, Upload, delete, get, patch, post};
use schemars::JsonSchema;
use serde::Deserialize;
use uuid::Uuid;

use super::{Endpoints, State, list};
use crate::{folder, package};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PackageName {
    /// The file's name, of up to 200 characters.
    name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PackageFilter {
    sha256: Option<String>,
    cursor: Option<i64>,
    limit: Option<u32>,
}

fn template(records: &Records, call: &Call) -> Result<Template> {
    records.named(call.path("template"))
}

fn version(records: &Records, call: &Call) -> Result<TemplateVersion> {
    records.numbered(template(records, call)?.id, call.path("version"))
}

pub fn all() -> Endpoints {
    const VERSIONS: &str = "/templates/{template}/versions";
    const VERSION: &str = "/templates/{template}/versions/{version}";
    vec![
        get("/packages", "Lists packages").to(
            |server: State, _, Query(filter): Query<PackageFilter>| {
                let (paging, sha256) =
                    (Paging { cursor: filter.cursor, limit: filter.limit }, filter.sha256);
                server.show(|own| {
                    own.page::<Package>(sha256.map(|own| ("sha256", own)).as_slice(), paging)
                })
            },
        ),
        post("/packages", "Uploads a ZIP; equal bytes give the existing package").to(upload),
        get("/packages/{package}", "Shows a package").to(|server: State, call, ()| {
            server.show(|own| own.get::<Package>(call.path("package")))
        }),
        delete("/packages/{package}", "Deletes a package").to(delete_package),
        get("/templates", "Lists templates").to(list::<Template>),
        post("/templates", "Creates a template").to(
            |server: State, call, Json(new): Json<NewTemplate>| {
                server.once(call, |own| {
                    own.add_named(&new.name.clone(), new.create(Uuid::new_v4(), own.now)?)
                })
            },
        ),
        get("/templates/{template}", "Shows a template")
            .to(|server: State, call, ()| server.show(|own| template(own, call))),
        patch("/templates/{template}", "Changes a template's description").to(
            |server: State, call, Json(change): Json<TemplatePatch>| {
                server.write(|own| {
                    let changed = change.apply(template(own, call)?)?;
                    own.put(&changed).map(|()| Json(changed))
                })
            },
        ),
        delete("/templates/{template}", "Deletes a template with its versions")
            .to(|server: State, call, ()| server.write(|own| own.delete(&template(own, call)?))),
        get(VERSIONS, "Lists a template's versions").to(
            |server: State, call, Query(paging): Query<Paging>| {
                server.show(|own| {
                    own.page::<TemplateVersion>(
                        &[("parent", template(own, call)?.id.to_string())],
                        paging,
                    )
                })
            },
        ),
        post(VERSIONS, "Creates a template version, and checks its entry").to(
            |server: State, call, Json(settings): Json<NewTemplateVersion>| {
                server.read(|own| template(own, call))?;
                server.check_entry(&settings)?;
                server.once(call, |own| own.add_template_version(&template(own, call)?, settings))
            },
        ),
        get(VERSION, "Shows a template version")
            .to(|server: State, call, ()| server.show(|own| version(own, call))),
        delete(VERSION, "Deletes a template version")
            .to(|server: State, call, ()| server.write(|own| own.delete(&version(own, call)?))),
        get("/template-versions/{id}", "Shows a template version, by its id alone").to(
            |server: State, call, ()| {
                server.show(|own| own.get::<TemplateVersion>(call.path("id")))
            },
        ),
    ]
}

fn upload(
    server: State,
    call: &mut Call,
    (Query(PackageName { name }), _): (Query<PackageName>, Upload),
) -> Result<Json<Package>> {
    Refusal::unless_length("name", &name, 1..=200)?;
    let mut draft = tempfile::NamedTempFile::new_in(server.folder().scratch())?;
    let (size, sha256) = call.copy_body(package::MOST_BYTES, &mut draft)?;
    package::check(draft.path())?;
    let _turn = server.packages.lock();
    folder::keep(draft, &server.folder().package(&sha256))?;
    server.once(call, |records| {
        records.add_package(Package {
            id: Uuid::new_v4(),
            file_name: name,
            size,
            sha256,
            created_at: records.now,
        })
    })
}

fn delete_package(server: State, call: &mut Call, (): ()) -> Result<()> {
    let _turn = server.packages.lock();
    let package: Package = server.read(|records| records.get(call.path("package")))?;
    server.write(|records| records.delete(&package))?;
    // One that stays is swept up later.
    std::fs::remove_file(server.folder().package(&package.sha256)).ok();
    Ok(())
}
