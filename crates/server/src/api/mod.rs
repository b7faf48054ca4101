//! The routes under `/v1`.

mod catalogs;
mod contents;
mod jobs;
mod metrics;
mod pipelines;
mod system;
mod templates;

use std::sync::Arc;

use penstock_control::Result;
use penstock_control_store::{Answer, Entity, Page, Paging, Records};
use penstock_rest::{Call, Endpoint, Json, Query, get, openapi, session_endpoints};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Server;

type Endpoints = Vec<Endpoint<Server>>;
/// The first argument of each handler.
type State<'a> = &'a Arc<Server>;

const KEY: &str = "Idempotency-Key";

pub fn endpoints() -> Endpoints {
    let describe = get("/openapi.json", "This document");
    let groups = [
        templates::all(),
        pipelines::all(),
        jobs::all(),
        catalogs::all(),
        contents::all(),
        system::all(),
        session_endpoints(),
    ];
    let mut all = Vec::from_iter(groups.into_iter().flatten());
    all.push(describe.to(|_, _, ()| {
        Ok(Json(openapi("penstock", endpoints().iter().map(|own| &own.description))))
    }));
    all
}

fn list<T: Entity>(
    server: State,
    _: &mut Call,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<T>>> {
    server.show(|records| records.page(&[], paging))
}

impl Server {
    fn show<T>(&self, look: impl FnOnce(&Records) -> Result<T>) -> Result<Json<T>> {
        self.read(look).map(Json)
    }

    /// Carries a POST out, or gives the answer that its `Idempotency-Key` got before.
    fn once<T: Serialize + DeserializeOwned>(
        &self,
        call: &Call,
        change: impl FnOnce(&Records) -> Result<T>,
    ) -> Result<Json<T>> {
        let Some(key) = call.header(KEY) else { return self.write(change).map(Json) };
        penstock_control::Refusal::unless_length(KEY, key, 1..=255)?;
        let answer = Answer { token: call.token()?.id, key, request: &call.digest() };
        self.write(|records| match records.first_answer(&answer)? {
            Some(first) => Ok(Json(serde_json::from_str(&first)?)),
            None => {
                let result = change(records)?;
                records
                    .remember_answer(&answer, &serde_json::to_string(&result)?)
                    .map(|()| Json(result))
            }
        })
    }
}
