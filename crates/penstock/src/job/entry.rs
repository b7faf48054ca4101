//! Runs or inspects a package's entry file, with the job's catalogs for a warehouse.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use penstock_control::drawing::Drawing;
use penstock_control::protocol::{Assignment, Inspection};
use penstock_control::runtime_configuration::Properties;
use penstock_core::{Code, Error, Result, Run, Secret, redact};
use penstock_hop_model::{Project, ProjectOptions};
use penstock_hop_pipeline::{Host, Runners, is_workflow, survey};
use penstock_sql_pipelines::{self as sql, Graph, Refresh, Selection, Spec};
use penstock_sql_plan::on_deep_stack;
use penstock_transforms_streams::{Report, Stream};
use penstock_warehouse::{BINDINGS_VARIABLE, Bindings, Warehouse};

use super::catalogs::Catalogs;
use super::meter::Meter;
use crate::hop_run::HopOptions;
use crate::placement::Here;
use crate::session;

pub struct Entry<'a> {
    assignment: &'a Assignment,
    meter: &'a Arc<Meter>,
    /// It is taken by the first pass.
    drawing: Option<&'a Path>,
    project: Option<Arc<sql::Project>>,
    feeds: Arc<sql::Feeds>,
    stream: Option<Stream>,
    has_refreshed: bool,
}

/// What is left of one run of the entry. Hop leaves nothing.
pub struct Pass(Option<(Graph, Refresh)>);

impl Pass {
    fn settle(&self) -> Result<()> {
        self.0.iter().try_for_each(|(graph, refresh)| {
            refresh.drop_old_checkpoints();
            graph.deliver(refresh)
        })
    }

    /// Whether it may have sources of its own that bring new rows.
    pub fn can_grow(&self) -> bool {
        self.0.is_some()
    }

    pub fn has_new_input(&self) -> bool {
        self.0.as_ref().is_some_and(|(graph, _)| graph.has_new_input())
    }
}

impl<'a> Entry<'a> {
    pub fn new(assignment: &'a Assignment, meter: &'a Arc<Meter>, drawing: &'a Path) -> Self {
        Self {
            assignment,
            meter,
            drawing: Some(drawing),
            project: None,
            feeds: Arc::default(),
            stream: None,
            has_refreshed: false,
        }
    }

    /// Every problem is in the log by the time that it is returned.
    pub fn run(&mut self, bindings: Bindings, run: &Arc<Run>) -> Result<Pass> {
        match is_sql(&self.assignment.entry) {
            true => self.refresh(bindings, run),
            false => self.run_hop(&bindings, run).inspect_err(|error| run.report(error)),
        }
    }

    /// Call it once what the pass wrote has been published.
    pub fn settle(&mut self, pass: &Pass) -> Result<()> {
        pass.settle().and_then(|()| self.stream.iter_mut().try_for_each(Stream::settle))
    }

    /// Whether even a batch job must go on.
    pub fn is_unfinished(&self) -> bool {
        self.feeds.is_behind() || self.stream.as_ref().is_some_and(|own| !own.has_ended())
    }

    pub fn reads_servers(&self) -> bool {
        !self.feeds.is_empty() || self.stream.is_some()
    }

    pub fn has_news(&mut self) -> bool {
        self.feeds.have_news() || self.stream.as_mut().is_some_and(Stream::has_news)
    }

    fn draw(&mut self, drawing: impl FnOnce() -> Drawing) {
        // A job does its work without its picture too.
        self.drawing
            .take()
            .map(|path| std::fs::write(path, serde_json::json!(drawing()).to_string()));
    }

    fn run_hop(&mut self, bindings: &Bindings, run: &Arc<Run>) -> Result<Pass> {
        if let Some(stream) = &mut self.stream {
            return stream
                .run_batch(run)
                .map(|report| self.meter.note_stream(report))
                .map(|()| Pass(None));
        }
        let Assignment { entry, properties, .. } = self.assignment;
        let host = hop_host(entry, properties, Some(bindings), self.meter.clone())?;
        let drawing = match is_workflow(entry) {
            true => penstock_drawing::of_workflow(&*host.project.workflow(entry)?),
            false => penstock_drawing::of_pipeline(&*host.pipeline(entry)?),
        };
        self.draw(|| drawing);
        if let Some(pipeline) = (!is_workflow(entry))
            .then(|| host.pipeline(entry))
            .transpose()?
            .filter(|own| host.streams.is_one(&own.file))
        {
            let launch = hop_options(properties).launch(&host, &pipeline.file.parameters);
            self.stream = Some(Stream::open(
                &host,
                &pipeline,
                launch,
                Some(bindings.output.join("_streams")),
            )?);
            return self.run_hop(bindings, run);
        }
        let prepared = hop_options(properties).prepare(&host, entry)?;
        prepared.refusals.iter().skip(1).for_each(|refusal| run.report(refusal));
        prepared.refusals.first().cloned().map_or(Ok(()), Err)?;
        (prepared.start)(&run.child(None)?).map(|()| Pass(None))
    }

    fn refresh(&mut self, bindings: Bindings, run: &Arc<Run>) -> Result<Pass> {
        let Assignment { entry, properties, job, mode, .. } = self.assignment;
        let (is_first, reported) = (!self.has_refreshed, |error: &Error| run.report(error));
        let project =
            self.project.take().map_or_else(|| sql_project(entry, properties, &bindings), Ok);
        let project = self.project.insert(project.inspect_err(reported)?).clone();
        let all =
            Selection { full_refresh_all: is_first && job.full_refresh, ..Selection::default() };
        let mut graph = resolve(&project, &bindings, &all).inspect_err(reported)?;
        if let Some(some) = graph.reprocessing().filter(|_| !all.full_refresh_all) {
            graph = resolve(&project, &bindings, &some).inspect_err(reported)?;
        }
        self.draw(|| without_secrets(penstock_drawing::of_sql(&graph)));
        graph.problems.iter().for_each(reported);
        let runner = self.meter.runner_of_flags(&project.spec.name).inspect_err(reported)?;
        let mut refresh =
            Refresh::new(runner, run.clone(), *mode == penstock_control::Mode::Stream);
        refresh.feeds = self.feeds.clone();
        let reports = graph.refresh(&refresh)?;
        self.meter.note_stream(Report {
            late_rows: reports.iter().map(|own| own.late_rows).sum(),
            lag: self.feeds.lag(),
            watermark: reports
                .iter()
                .filter_map(|own| own.watermark)
                .min()
                .map(|micros| micros.div_euclid(1000)),
            state_bytes: reports.iter().map(|own| own.state_bytes).sum(),
        });
        match reports.into_iter().flat_map(|report| report.errors).next() {
            Some(error) => Err(error),
            None => {
                self.has_refreshed = true;
                Ok(Pass(Some((graph, refresh))))
            }
        }
    }
}

/// A source is named by its place, with the configuration's values filled in.
fn without_secrets(mut drawing: Drawing) -> Drawing {
    let mut seen = HashSet::new();
    drawing.nodes.retain_mut(|node| {
        node.name = redact(&node.name);
        seen.insert(node.name.clone())
    });
    for edge in &mut drawing.edges {
        (edge.from, edge.to) = (redact(&edge.from), redact(&edge.to));
    }
    drawing
}

fn is_sql(entry: &Path) -> bool {
    entry
        .extension()
        .is_some_and(|own| own.eq_ignore_ascii_case("yml") || own.eq_ignore_ascii_case("yaml"))
}

fn hop_options(properties: &Properties) -> HopOptions {
    HopOptions { parameters: properties.clone().into_iter().collect(), ..HopOptions::default() }
}

fn hop_host(
    entry: &Path,
    properties: &Properties,
    bindings: Option<&Bindings>,
    runners: Arc<dyn Runners>,
) -> Result<Arc<Host>> {
    let bindings =
        bindings.map(|own| (BINDINGS_VARIABLE.to_owned(), serde_json::json!(own).to_string()));
    let properties = properties.clone().into_iter().chain(bindings).collect();
    let options =
        ProjectOptions { target: Some(entry.to_owned()), properties, ..ProjectOptions::default() };
    Ok(session::host_of(Project::open(&options)?, runners))
}

/// Its checkpoints are kept in the output catalog, where its next version finds them.
fn sql_project(
    entry: &Path,
    properties: &Properties,
    bindings: &Bindings,
) -> Result<Arc<sql::Project>> {
    let mut spec = Spec::read(entry)?;
    spec.configuration.extend(properties.clone());
    spec.storage = bindings.output.clone();
    on_deep_stack(|| sql::Project::of(spec))
}

fn resolve(
    project: &Arc<sql::Project>,
    bindings: &Bindings,
    selection: &Selection,
) -> Result<Graph> {
    let bindings = Bindings { own_database: project.spec.database.clone(), ..bindings.clone() };
    Graph::resolve(project, &Warehouse::bound(bindings), &Arc::new(session::functions()), selection)
}

/// Without an assignment, only what no configuration and no input could mend.
pub fn problems(inspection: &Inspection) -> Result<Vec<Error>> {
    let Inspection { entry, properties, assignment } = inspection;
    let is_unsupported = |problem: &Error| problem.code == Code::Unsupported;
    if !is_sql(entry) {
        let host = hop_host(entry, properties, None, Arc::new(Here))?;
        match is_workflow(entry) {
            true => host.project.workflow(entry).map(drop)?,
            false => host.pipeline(entry).map(drop)?,
        }
        let options = hop_options(properties);
        let all = survey(&host, entry, options.launch(&host, &[]), &options.parameters);
        return Ok(all.into_iter().filter(is_unsupported).collect());
    }
    let Some(assignment) = assignment else {
        let bindings = Bindings { output: entry.with_extension("none"), ..Bindings::default() };
        let project = sql_project(entry, properties, &bindings)?;
        let is_lasting = |own: &Error| {
            // A file that uses a key from the version's configuration cannot be judged yet.
            let file = own.position.as_ref().and_then(|at| std::fs::read_to_string(&*at.file).ok());
            !own.is_warning()
                && project.problems.contains(own)
                && !file.is_some_and(|text| text.contains("${"))
        };
        let all = resolve(&project, &bindings, &Selection::default())?.problems;
        return Ok(all.into_iter().filter(|own| is_unsupported(own) || is_lasting(own)).collect());
    };
    assignment.secrets.iter().for_each(|secret| drop(Secret::new(secret)));
    let bindings = Catalogs::new(assignment).bindings();
    let graph =
        resolve(&sql_project(entry, properties, &bindings)?, &bindings, &Selection::default())?;
    let refresh =
        Refresh::new(Arc::new(penstock_engine::Embedded), session::start_idle_run()?, true);
    // The running stream may replace a checkpoint while it is being read.
    let unfit = graph.state_problems(&refresh).into_iter().filter(|own| own.code != Code::Io);
    Ok(graph.problems.iter().filter(|own| !own.is_warning()).cloned().chain(unfit).collect())
}
