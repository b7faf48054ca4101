//! Reads and writes files in the formats that users bring.
