//! Finds the file whose columns are the fields, where the settings name none.

use std::sync::{Arc, OnceLock};

use penstock_core::{Batch, Error, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{Column, Override, PlanContext, Purpose, Step};
use penstock_hop_values::{Schema, ValueType, strings};

/// The first name that will come in, in the field `field`.
pub fn first_name(cx: &PlanContext, field: &str) -> Result<Option<String>> {
    if !cx.main().is_connected() {
        return Ok(None);
    }
    let field = cx.resolve(field);
    cx.main().index_of(&field)?;
    if cx.execution().purpose == Purpose::Check {
        return Err(Error::warning("its fields are not known until it runs")
            .hint("list them, or name a metadata file, so that their uses are checked"));
    }
    let first = Arc::new(OnceLock::new());
    let found = first.clone();
    let listen: Override = Arc::new(move |cx: &PlanContext| {
        let names = cx.main().column(&field)?.as_type(cx.rules(), ValueType::String)?;
        let found = found.clone();
        Ok(Step::new(Schema::new(), Task::stateful(Listener { names, found })))
    });
    let ignore: Override =
        Arc::new(|_: &PlanContext| Ok(Step::new(Schema::new(), Task::identity())));
    cx.rehearse(vec![(cx.name().to_owned(), listen)], vec![(cx.name().to_owned(), ignore)])?;
    Ok(first.get().cloned())
}

struct Listener {
    names: Column,
    found: Arc<OnceLock<String>>,
}

impl Stateful for Listener {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let names = self.names.values(&batch)?;
        if let Some(name) = strings(&names)?.iter().flatten().find(|name| !name.is_empty()) {
            self.found.get_or_init(|| name.to_owned());
            out.cx().run().stop();
        }
        Ok(())
    }
}
