//! Dataflow graph, node traits, diagnostics, counters and the resources of a run.
