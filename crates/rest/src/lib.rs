//! A JSON API. One table of [`Endpoint`]s gives the routes, their roles and the OpenAPI document.

mod assets;
mod call;
mod endpoint;
mod guard;
mod listen;
mod openapi;
mod reply;
mod router;

pub use assets::Assets;
pub use call::{Call, Input, Json, LargeJson, OptionalJson, Query, Upload};
pub use endpoint::{Description, Endpoint, Route, delete, get, patch, post, put};
pub use guard::{Access, new_secret, session_endpoints};
pub use listen::{Listener, Tls};
pub use openapi::openapi;
pub use reply::{Download, Feed, Message, Prometheus, Reply};
pub use router::Api;
