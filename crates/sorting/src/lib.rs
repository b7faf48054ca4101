//! A stable sort of batches that spills.
