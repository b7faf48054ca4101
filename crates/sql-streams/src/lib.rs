//! Rewrites a plan so that it handles only new rows: streams, CDC and incremental views.
