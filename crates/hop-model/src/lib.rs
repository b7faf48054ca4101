//! Hop's files and projects.
