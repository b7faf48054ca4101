//! Token Replacement. Templates are filled in parallel, and only a write waits for its turn.

mod files;
mod settings;
mod template;

use std::sync::Arc;

use penstock_core::{Batch, Error, Kernel, Ordered, Output, Result, Spread, Task};
use penstock_hop_pipeline::{Column, PlanContext, Plugin, Step, Transform};
use penstock_hop_values::{Field, ValueType, strings};

use self::files::Files;
use self::settings::{OutputType, TokenReplacement};
use self::template::Filler;

pub const TRANSFORMS: &[Plugin] = &[Plugin::new::<TokenReplacement>(&["TokenReplacementPlugin"])];

impl Transform for TokenReplacement {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (filler, mut output) = (Filler::new(self, cx)?, cx.input().clone());
        if let OutputType::Field = self.output_type {
            let name = cx.resolve(&self.output_field_name);
            output.push(Field::new(name, ValueType::String).with_origin(cx.name()));
            let results = filler.results.clone();
            let fill = Task::map(move |batch, out| {
                let texts = filler.fill(&batch, out.cx())?.to_array()?;
                out.emit(batch.append([Arc::new(texts) as _]))
            });
            return Ok(results.place(Step::new(output, fill)));
        }
        let names = self
            .output_filename_in_field
            .then(|| text_column(&cx.resolve(&self.output_filename_field), cx));
        let writer = Writer {
            filler,
            names: names.transpose()?,
            files: Ordered::new(Files::new(self, cx)?),
        };
        Ok(Step::new(output, Task::kernel(writer)).with_effects())
    }
}

fn text_column(name: &str, cx: &PlanContext) -> Result<Column> {
    cx.main().column(name)?.as_type(cx.rules(), ValueType::String)
}

struct Writer {
    filler: Filler,
    names: Option<Column>,
    files: Ordered<Files>,
}

impl Kernel for Writer {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let texts = self.filler.fill(&batch, out.cx())?.to_array()?;
        let names = self.names.as_ref().map(|names| names.values(&batch)).transpose()?;
        let mut names =
            names.as_ref().map(|names| strings(names)).transpose()?.map(|names| names.iter());
        let mut files = out.turn(&self.files)?;
        for (row, text) in texts.iter().enumerate() {
            let name = names.as_mut().map(|names| names.next().flatten().unwrap_or_default());
            let is_template = |path: &_| self.filler.has_read(path);
            let written = files.write(name, text.unwrap_or_default(), is_template, out.cx());
            written.map_err(|error: Error| error.in_data(batch.position(row)))?;
        }
        drop(files);
        out.emit(batch)
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        out.turn(&self.files)?.close()
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }
}
