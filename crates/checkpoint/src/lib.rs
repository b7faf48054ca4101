//! A stream's offsets and state, stored so that they advance with its sink.
