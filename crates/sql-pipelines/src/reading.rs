//! Whether a flow may read its inputs in the way that it does.

use penstock_core::{Error, Result};
use penstock_sql_analysis::is_streaming;
use penstock_sql_syntax::ast::FlowBody;
use penstock_warehouse::{Contents, Found};

use crate::analysis::Analysed;
use crate::inputs::Input;
use crate::refusals::NOT_ALLOWED;
use crate::{Dataset, Flow, Kind, Project};

pub(crate) fn check_streaming(dataset: &Dataset, flow: &Flow, analysed: &Analysed) -> Result<()> {
    let streams =
        analysed.reads.all.iter().filter(|read| read.is_streaming && read.dataset.is_none());
    for input in streams.filter_map(|read| analysed.reads.inputs.get(&read.key)) {
        if let Found::Contents(Contents::Jdbc(_)) = &input.found {
            return Err(Error::invalid("a table USING jdbc cannot be read as a stream")
                .hint("read it in a materialized view"));
        }
        if let (Found::Contents(Contents::Delta(table)), None) = (&input.found, &input.snapshot) {
            return Err(Error::unsupported(format!(
                "a stream of an old version of {}",
                table.name
            )));
        }
    }
    if let (FlowBody::Cdc(cdc), false) = (&flow.body, flow.is_once || is_streaming(&analysed.plan))
    {
        let error = Error::invalid("AUTO CDC must read a stream").condition(NOT_ALLOWED);
        return Err(error.at(cdc.position.clone()).hint("write FROM STREAM(t)"));
    }
    let (condition, hint) = match (dataset.kind, is_streaming(&analysed.plan)) {
        (Kind::StreamingTable, false) if !flow.is_once => (
            "BATCH_RELATION_FOR_STREAMING_TABLE",
            "write FROM STREAM t, or make it a materialized view",
        ),
        (Kind::MaterializedView, true) => (
            "STREAMING_RELATION_FOR_MATERIALIZED_VIEW",
            "leave STREAM out, or make it a streaming table",
        ),
        (Kind::View, true) => ("STREAMING_RELATION_FOR_PERSISTED_VIEW", "make it a temporary view"),
        _ => return Ok(()),
    };
    let verb = if dataset.kind == Kind::StreamingTable { "must" } else { "cannot" };
    Err(Error::invalid(format!("a {} {verb} read a stream", dataset.kind))
        .condition(&format!("INVALID_FLOW_QUERY_TYPE.{condition}"))
        .hint(hint))
}

pub(crate) fn doubts(project: &Project, analysed: &Analysed) -> Vec<Error> {
    let files = analysed.reads.inputs.values().filter_map(Input::files);
    let mut doubts = Vec::from_iter(files.flat_map(|own| own.unknown_options()));
    let streams = analysed.reads.all.iter().filter(|read| read.is_streaming);
    for source in streams.filter_map(|read| project.datasets.get(read.dataset?)) {
        if source.flows.iter().any(|flow| matches!(flow.body, FlowBody::Cdc(_))) {
            let message = format!("the stream will fail once AUTO CDC rewrites {}", source.label);
            doubts.push(Error::warning(message).hint("read it in a materialized view"));
        }
    }
    doubts
}
