//! Hop transforms that sort, group and reshape rows.
