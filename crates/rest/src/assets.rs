//! The console's files.

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

/// Each file by its path. There are none if the console was not built.
#[derive(Clone, Copy)]
pub struct Assets(pub &'static [(&'static str, &'static [u8])]);

impl Assets {
    pub const MISSING: &str = "this penstock was built without its console, as npm was missing or \
                               failed; install Node.js 20.19 or later, and install penstock again";

    /// Any path that is no file is a view, which the page itself tells apart.
    pub(crate) fn respond(self, path: &str) -> Response {
        let find = |path: &str| self.0.iter().find(|(own, _)| *own == path);
        let Some((path, bytes)) = find(path.trim_start_matches('/')).or(find("index.html")) else {
            return (axum::http::StatusCode::NOT_FOUND, Self::MISSING).into_response();
        };
        let kind = match path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("js") => "text/javascript",
            Some("css") => "text/css",
            Some("svg") => "image/svg+xml",
            Some("txt") => "text/plain; charset=utf-8",
            Some("woff2") => "font/woff2",
            _ => "application/octet-stream",
        };
        // The bundler puts a hash of their content into these names.
        let caching =
            if path.starts_with("assets/") { "max-age=31536000, immutable" } else { "no-cache" };
        ([(CONTENT_TYPE, kind), (CACHE_CONTROL, caching)], *bytes).into_response()
    }
}
