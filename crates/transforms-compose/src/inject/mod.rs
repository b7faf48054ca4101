//! ETL metadata injection.

mod execute;
mod rehearsal;
mod settings;
mod template;

use std::path::PathBuf;

use penstock_core::{Code, Error, Result, Task};
use penstock_hop_model::{PipelineFile, Variables, activate_parameters, local_path};
use penstock_hop_pipeline::{Links, PlanContext, Purpose, Step, Transform};
use penstock_hop_values::{Schema, non_empty};

use self::execute::{Injection, Saving, Supply};
use self::settings::Mapping;
pub use self::settings::MetaInject;
use self::template::{Binding, Inflow, Origin, Template};
use crate::child;
use crate::declared::{self, DeclaredField};
use crate::layout::{Layout, detached};

pub const ID: &str = "MetaInject";

/// The templates that a pipeline fills in, as far as `variables` tell their names.
pub fn templates(file: &PipelineFile, mut variables: Variables) -> Vec<PathBuf> {
    activate_parameters(&file.parameters, &[], &mut variables);
    file.set_internal_variables(&mut variables);
    let injectors = file.transforms.iter().filter(|entry| entry.plugin.eq_ignore_ascii_case(ID));
    let settings = injectors.filter_map(|entry| entry.element.settings::<MetaInject>().ok());
    settings.filter_map(|inject| local_path(&variables.resolve(&inject.filename)).ok()).collect()
}

impl Transform for MetaInject {
    /// The stream, and then each source of settings.
    fn links(&self) -> Links {
        Links::sides([self.stream_source_transform.as_str()].into_iter().chain(self.sources()))
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let sources = self.sources();
        let streams = cx.sides().into_iter().skip(1);
        let mut supplies: Vec<_> =
            streams.map(|stream| stream.is_connected().then(Supply::default)).collect();
        let template = self.template(cx, &sources, &mut supplies)?;
        let output = match self.no_execution {
            true => declared::schema(cx, &self.listed()),
            false => self.foresee(cx, &template, &sources, &supplies)?,
        };
        let saving = |name: String| -> Result<Saving> {
            Ok(Saving { path: cx.path(&name)?, creates_folder: self.create_parent_folder })
        };
        let injection = Injection {
            template,
            supplies,
            has_other_input: cx.main().is_connected(),
            allows_empty: self.allow_empty_stream_on_execution,
            saving: non_empty(&cx.resolve(&self.target_file)).map(saving).transpose()?,
            executes: !self.no_execution,
            read_back: self
                .is_read_back(cx)
                .then(|| (self.source_transform.clone(), Layout::new(cx, output.clone()))),
        };
        Ok(Step::new(output, Task::operator(injection)).with_effects())
    }
}

impl MetaInject {
    fn listed(&self) -> Vec<DeclaredField> {
        self.source_fields.iter().map(DeclaredField::from).collect()
    }

    /// Whether rows of the template go on to another transform.
    fn is_read_back(&self, cx: &PlanContext) -> bool {
        !self.source_transform.is_empty()
            && cx.execution().file.hops.iter().any(|hop| hop.enabled && hop.from == cx.name())
    }

    /// The transforms that give settings, each once.
    fn sources(&self) -> Vec<&str> {
        let mut sources = Vec::new();
        for name in self.mappings.iter().map(|mapping| mapping.source_transform.as_str()) {
            if !name.is_empty() && name != self.stream_source_transform && !sources.contains(&name)
            {
                sources.push(name);
            }
        }
        sources
    }

    /// Also tells each of `supplies` which of its fields are injected.
    fn template(
        &self,
        cx: &PlanContext,
        sources: &[&str],
        supplies: &mut [Option<Supply>],
    ) -> Result<Template> {
        let file = cx.host().project.pipeline(&cx.path(&self.filename)?)?;
        let mut bindings = Vec::new();
        for mapping in &self.mappings {
            let Mapping { target_transform_name: target, target_attribute_key: key, .. } = mapping;
            let skip = |reason: String| {
                cx.warn(Error::warning(format!("{key} is not injected: {reason}")))
            };
            let Some(transform) = file.transform(target) else {
                skip(format!("{} has no transform {target:?}", file.file));
                continue;
            };
            let source = sources.iter().position(|name| *name == mapping.source_transform);
            let origin = match source.and_then(|index| Some((index, supplies[index].as_mut()?))) {
                Some((source, supply)) => Origin::Field {
                    source,
                    column: supply.add(cx, cx.side(source + 1)?, &mapping.source_field)?,
                },
                None if !mapping.source_transform.is_empty() => {
                    skip(format!("no settings come from {:?}", mapping.source_transform));
                    continue;
                }
                None if mapping.source_field.is_empty() => continue,
                None => Origin::Constant(cx.resolve(&mapping.source_field)),
            };
            bindings.push(Binding { transform: transform.name.clone(), key: key.clone(), origin });
        }
        let inflow = match self.stream_source_transform.is_empty() || self.no_execution {
            true => None,
            false => {
                let stream = cx.side(0)?;
                stream.read_all();
                Some(Inflow {
                    target: self.stream_target_transform.clone(),
                    schema: stream.schema().clone(),
                })
            }
        };
        let mut launch = child::launch(cx, &self.run_configuration);
        activate_parameters(&file.parameters, &[], &mut launch.variables);
        Template::new(cx.host().clone(), file, bindings, inflow, launch)
    }

    /// Plans the template as far as it can be filled in now, to refuse what it lacks and to learn the
    /// fields that are read back. Its other problems may well be gone once it is filled in.
    fn foresee(
        &self,
        cx: &PlanContext,
        template: &Template,
        sources: &[&str],
        supplies: &[Option<Supply>],
    ) -> Result<Schema> {
        let is_read = self.is_read_back(cx);
        let values = match supplies.iter().any(Option::is_some) {
            false => Some(Vec::new()),
            true if is_read && cx.execution().purpose == Purpose::Run => {
                rehearsal::values(cx, sources, supplies, self.allow_empty_stream_on_execution)
            }
            true => None,
        };
        let listed = self.listed();
        let filled = template.filled(values.as_deref().unwrap_or_default());
        let Some(plan) = child::look_ahead(|| template.look_at(filled.ok()?).ok()) else {
            return Ok(declared::schema(cx, &listed));
        };
        for problem in plan.problems.iter().filter(|problem| problem.code == Code::Unsupported) {
            cx.warn(problem.clone());
        }
        plan.calls.iter().for_each(|call| cx.calls(call.path.clone()));
        let is_sure = values.is_some() && declared::is_reliable(&plan);
        let is_checked = cx.execution().purpose == Purpose::Check;
        match plan.schema_of(&self.source_transform) {
            Some(found) if is_sure || (listed.is_empty() && !is_checked) => Ok(detached(found)),
            _ if is_read => declared::expected(cx, &listed),
            _ => Ok(declared::schema(cx, &listed)),
        }
    }
}
