//! Named relations: CTEs, views, tables and files.

use std::sync::Arc;

use penstock_core::{Error, Position, Result};
use penstock_spark_values::{CastMode, Type, Value, cast};
use penstock_sql_plan::{Plan, Table};
use penstock_sql_syntax::ast::{AsOf, Name};

use super::{Relation, renamed};
use crate::context::{Chain, Context, links, mistake, suggesting};
use crate::query::{self, Ctes, read_cte};
use crate::scope::{Attribute, Visibility, written};
use crate::{Answer, FilesRequest, RelationRequest, TimeTravel, View, as_files};

const MOST_NESTED_VIEWS: usize = 100;

pub fn resolve(
    cx: Context<'_>,
    name: &Name,
    is_streaming: bool,
    options: &[(String, String)],
    as_of: Option<&AsOf>,
) -> Result<Relation> {
    let as_of = as_of.map(|as_of| time_travel(cx, as_of)).transpose()?;
    let travels = as_of.is_some();
    if let [only] = &name.parts[..]
        && let Some(plan) = read_cte(cx, only)?
    {
        refuse_time_travel(travels, name)?;
        return Ok(Relation::new(plan, &name.parts));
    }
    let (settings, position, files) = (cx.settings, &name.position, as_files(name));
    let sees_temporary_views = cx.sees_temporary_views;
    let request =
        RelationRequest { name, settings, is_streaming, as_of, options, sees_temporary_views };
    let is_path = |path: &str| path.contains(|own: char| !own.is_alphanumeric() && own != '_');
    let answer = match &files {
        Some((_, path)) if is_path(path) => Answer::Missing(Vec::new()),
        _ => cx.catalog.relation(&request)?,
    };
    let (plan, qualifier) = match (answer, &files) {
        (Answer::Table { name, table }, _) => {
            return Ok(scan(table, &name, is_streaming, position));
        }
        (Answer::Missing(_), Some((format, path))) => {
            let (format, as_of) = (Some(format.as_str()), request.as_of);
            let request =
                FilesRequest { format, path, options, settings, is_streaming, as_of, position };
            return Ok(scan(cx.catalog.files(&request)?, &[], is_streaming, position));
        }
        (Answer::Missing(candidates), None) => return Err(missing(cx, name, candidates)),
        (Answer::View(view), _) => (resolve_view(cx, &view)?, view.name),
    };
    refuse_time_travel(travels, name)?;
    check_view_read(cx, &plan, name, is_streaming)?;
    Ok(Relation::new(plan, &qualifier))
}

pub fn scan(table: Arc<dyn Table>, name: &[String], is_streaming: bool, at: &Position) -> Relation {
    let visible = table.fields().len().saturating_sub(table.hidden_fields());
    let mut plan = Plan::scan(table);
    if let Plan::Scan(scan) = &mut plan {
        (scan.is_streaming, scan.position) = (is_streaming, Some(at.clone()));
    }
    let (columns, qualifier) = (plan.columns(), Arc::from(name));
    let attributes = columns.iter().enumerate().map(|(index, column)| {
        let visibility = if index < visible { Visibility::Visible } else { Visibility::Named };
        Attribute { visibility, ..Attribute::new(column, &qualifier) }
    });
    Relation { scope: attributes.collect(), plan }
}

fn missing(cx: Context<'_>, name: &Name, mut candidates: Vec<String>) -> Error {
    candidates.extend(links(cx.ctes).flat_map(Ctes::names).cloned());
    candidates.sort();
    let error = mistake("TABLE_OR_VIEW_NOT_FOUND", format!("there is no table or view {name}"));
    suggesting(error, &name.to_string(), &candidates)
}

fn resolve_view(cx: Context<'_>, view: &View) -> Result<Plan> {
    let name = written(&view.name);
    if links(cx.views).any(|around| *around == view.name) {
        return Err(mistake("RECURSIVE_VIEW", format!("the view {name} reads itself")));
    }
    if links(cx.views).count() >= MOST_NESTED_VIEWS {
        let message = format!("the view {name} lies within {MOST_NESTED_VIEWS} others");
        return Err(Error::limit(message).condition("VIEW_EXCEED_MAX_NESTED_DEPTH"));
    }
    let views = Chain { innermost: &view.name, rest: cx.views };
    let within = Context {
        settings: &view.settings,
        ctes: None,
        outer: None,
        views: Some(&views),
        sees_temporary_views: view.is_temporary,
        ..cx
    };
    renamed(query::resolve(within, &view.query)?, &view.columns)
}

fn check_view_read(cx: Context<'_>, view: &Plan, name: &Name, is_streaming: bool) -> Result<()> {
    let setting = cx.settings.get("pipelines.incompatibleViewCheck.enabled");
    match (is_streaming, crate::is_streaming(view)) {
        _ if setting.is_some_and(|own| own.eq_ignore_ascii_case("false")) => Ok(()),
        (true, false) => Err(mistake(
            "INCOMPATIBLE_BATCH_VIEW_READ",
            format!("the view {name} reads no stream, so it cannot be read as one"),
        )
        .hint("drop STREAM here, or use it within the view")),
        (false, true) => Err(mistake(
            "INCOMPATIBLE_STREAMING_VIEW_READ",
            format!("the view {name} reads a stream, so it must be read as one"),
        )
        .hint(format!("write STREAM {name}"))),
        _ => Ok(()),
    }
}

fn refuse_time_travel(travels: bool, name: &Name) -> Result<()> {
    match travels {
        true => Err(mistake("UNSUPPORTED_FEATURE.TIME_TRAVEL", format!("{name} has no versions"))),
        false => Ok(()),
    }
}

fn time_travel(cx: Context<'_>, as_of: &AsOf) -> Result<TimeTravel> {
    let time = match as_of {
        AsOf::Version(version) => return Ok(TimeTravel::Version(version.clone())),
        AsOf::Timestamp(time) => time,
    };
    let resolved = cx.standalone(time)?;
    let is_number = resolved.data_type.is_numeric();
    match cast(resolved, &Type::Timestamp, CastMode::Try, cx.settings)
        .and_then(|own| own.constant())
    {
        Ok(Some(Value::Integer(micros))) if !is_number => Ok(TimeTravel::Timestamp(micros)),
        _ => Err(mistake(
            "INVALID_TIME_TRAVEL_TIMESTAMP_EXPR.INPUT",
            "TIMESTAMP AS OF needs a constant time, such as '2025-01-31 09:15:00'",
        )
        .at(time.position.clone())),
    }
}
