//! Creates and deletes packages, templates, pipelines and their versions.

use penstock_control::{
    Catalog, NewTemplateVersion, NewVersion, Package, Pipeline, Refusal, Result, Runner, Settings,
    Template, TemplateVersion, Version, VersionState,
};
use rusqlite::params;
use uuid::Uuid;

use crate::Records;

/// An id in a request's body that names nothing is a fault of that field.
fn in_field<T>(field: &str, found: Result<T>) -> Result<T> {
    found.map_err(|own| if own.status == 404 { Refusal::invalid(field, own.message) } else { own })
}

impl Records<'_> {
    /// Equal bytes give the package that is there.
    pub fn add_package(&self, package: Package) -> Result<Package> {
        match self.find("sha256 = ?", [&package.sha256])? {
            Some(existing) => Ok(existing),
            None => self.put(&package).map(|()| package),
        }
    }

    pub fn package_of(&self, settings: &NewTemplateVersion) -> Result<Package> {
        in_field("packageId", self.get(settings.package_id))
    }

    pub fn add_template_version(
        &self,
        template: &Template,
        settings: NewTemplateVersion,
    ) -> Result<TemplateVersion> {
        settings.check()?;
        self.package_of(&settings)?;
        let (id, number) = (Uuid::new_v4(), self.next_number(template.id)?);
        let version = TemplateVersion {
            id,
            template_id: template.id,
            number,
            created_at: self.now,
            settings,
        };
        self.put(&version).map(|()| version)
    }

    pub fn add_version(
        &self,
        pipeline: &Pipeline,
        settings: Settings,
        runners: &[Runner],
    ) -> Result<Version> {
        let template = in_field("templateVersionId", self.get(settings.template_version_id))?;
        let runner = runners.iter().find(|runner| runner.name == settings.runner);
        let runner =
            in_field("runner", runner.ok_or(Refusal::missing("runner", &settings.runner)))?;
        let new = NewVersion { pipeline, template: &template, runner, settings };
        let version = new.create(Uuid::new_v4(), self.next_number(pipeline.id)?, self.now)?;
        self.put(&version)?;
        self.bind(&version).map(|()| version)
    }

    fn bind(&self, version: &Version) -> Result<()> {
        let Settings { output_catalog, input_catalogs, .. } = &version.settings;
        let output = in_field("outputCatalog", self.catalog(output_catalog))?;
        if output.writer != version.pipeline || output.is_external() {
            let message = format!("the writer of {output_catalog} is {}", output.writer);
            return Err(Refusal::conflict("other_writer", message).at("outputCatalog"));
        }
        let (add, id) = ("INSERT OR IGNORE INTO bindings VALUES (?, ?, ?)", version.id.to_string());
        self.execute(add, params![id, output_catalog, false])?;
        let downstream = self.downstream_of(output_catalog)?;
        for (input, name) in input_catalogs {
            let field = format!("inputCatalogs.{input}");
            in_field::<Catalog>(&field, self.catalog(name))?;
            if downstream.contains(name) {
                let message = format!("{name} is built from {output_catalog}, the output");
                return Err(Refusal::conflict("cycle", message).at(&field));
            }
            self.execute(add, params![id, name, true])?;
        }
        Ok(())
    }

    /// The catalog itself, and all that any version builds from it.
    fn downstream_of(&self, catalog: &str) -> Result<Vec<String>> {
        let query = "WITH RECURSIVE reached (name) AS (
                       SELECT ? UNION
                       SELECT written.catalog FROM reached
                       JOIN bindings read ON read.catalog = name AND read.is_input
                       JOIN bindings written ON written.version = read.version AND NOT written.is_input
                     ) SELECT name FROM reached";
        self.rows(query, [catalog], |row| row.get(0))
    }

    pub fn active_version(&self, pipeline: Uuid) -> Result<Option<Version>> {
        self.find("parent = ? AND state != 'ready'", [pipeline.to_string()])
    }

    /// The active version, or else the newest.
    pub fn current_version(&self, pipeline: Uuid) -> Result<Option<Version>> {
        let newest = || self.find("parent = ? ORDER BY number DESC", [pipeline.to_string()]);
        self.active_version(pipeline)?.map_or_else(newest, |active| Ok(Some(active)))
    }

    pub fn delete_version(&self, version: &Version) -> Result<()> {
        let pending = self.pending_operation(version.pipeline_id)?;
        let is_target = pending.is_some_and(|own| own.arguments.to_version_id == Some(version.id));
        if version.state != VersionState::Ready || is_target {
            let message = "the version is active, or the target of an upgrade";
            return Err(Refusal::conflict("wrong_state", message));
        }
        self.delete(version)
    }

    pub fn delete_pipeline(&self, pipeline: &Pipeline) -> Result<()> {
        match self.active_version(pipeline.id)? {
            Some(own) => {
                Err(Refusal::conflict("wrong_state", format!("version {} is active", own.number)))
            }
            None => self.delete(pipeline),
        }
    }
}
