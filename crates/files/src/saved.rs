//! Files as editors and desktops save them.

use std::path::Path;

use penstock_core::{Error, Result};

/// A script or a file of settings.
pub fn read_text(path: &Path) -> Result<String> {
    text_of(&std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?, path)
}

/// UTF-8, unless a byte order mark says otherwise. The mark is dropped.
pub fn text_of(bytes: &[u8], path: &Path) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => {
            let message = format!("{} is not in {}", path.display(), encoding.name());
            Err(Error::invalid(message).hint("save it as UTF-8"))
        }
    }
}

/// Whether Office, Windows or macOS leaves a file of this name beside the user's own.
pub fn is_litter(name: &str) -> bool {
    ["~$", ".~lock.", "._"].iter().any(|start| name.starts_with(start))
        || ["desktop.ini", "Thumbs.db", ".DS_Store"]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(name))
}
