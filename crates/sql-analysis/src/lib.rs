//! Resolves names and types: from a parsed query to a plan.
