//! Hop transforms that run other pipelines and workflows.
