//! The OpenAPI 3.1 document of a table of endpoints.

use axum::http::Method;
use penstock_control::Refusal;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::{Description, Json, Reply};

pub fn openapi<'a>(title: &str, endpoints: impl IntoIterator<Item = &'a Description>) -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|own| own.definitions_path = "/components/schemas".into());
    let (mut schemas, mut paths) = (settings.into_generator(), json!({}));
    let refusal =
        json!({ "description": "Refused", "content": Json::<Refusal>::describe(&mut schemas) });
    for Description { route, describe_input, describe_reply } in endpoints {
        let names =
            route.path.split('/').filter_map(|own| own.strip_prefix('{')?.strip_suffix('}'));
        let parameter = |name: &str, place: &str| json!({ "name": name, "in": place, "required": place == "path", "schema": { "type": "string" } });
        let key = (route.method == Method::POST).then(|| parameter("Idempotency-Key", "header"));
        let mut success = json!({ "description": "Done" });
        if let Some(content) = describe_reply(&mut schemas) {
            success["content"] = content;
        }
        let mut operation = json!({
            "summary": route.summary,
            "x-role": route.role,
            "security": Vec::from_iter(route.role.map(|_| json!({ "token": [] }))),
            "parameters": Vec::from_iter(names.map(|name| parameter(name, "path")).chain(key)),
            "responses": { route.status.as_str(): success, "4XX": refusal, "507": refusal },
        });
        describe_input(&mut operation, &mut schemas);
        paths[format!("/v1{}", route.path)][route.method.as_str().to_lowercase()] = operation;
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": title, "version": env!("CARGO_PKG_VERSION") },
        "paths": paths,
        "components": {
            "schemas": schemas.take_definitions(true),
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
        },
    })
}
