//! Hop transforms that read, write and list files.
