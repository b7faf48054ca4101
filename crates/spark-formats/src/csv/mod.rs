//! CSV, with Spark's options.

mod by_name;
mod columns;
mod fields;
mod functions;
mod infer;
mod reader;
mod syntax;
mod write;

use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_files::text::{Dialect, Framing};
use penstock_spark_values::Settings;

pub use self::functions::{from_csv, schema_of_csv, to_csv};
use self::syntax::Syntax;
use crate::Options;
use crate::malformed::Policy;
use crate::scan::Layout;
use crate::times::TimeReader;

pub struct Csv {
    options: Options,
    syntax: Syntax,
    layout: Layout,
    policy: Policy,
    times: TimeReader,
    null_value: String,
    /// What an empty value in quotes stands for.
    empty_value: String,
    /// How NaN and the infinities may be spelled, besides as in Java.
    special_numbers: [(String, f64); 3],
}

impl Csv {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let syntax = Syntax::new(options, false)?;
        Ok(Self {
            options: options.clone(),
            layout: layout(options, &syntax)?,
            syntax,
            policy: Policy::new(options, settings)?,
            times: TimeReader::new(options, settings)?,
            null_value: options.text("nullValue", ""),
            empty_value: options.text("emptyValue", ""),
            special_numbers: [
                (options.text("nanValue", "NaN"), f64::NAN),
                (options.text("positiveInf", "Inf"), f64::INFINITY),
                (options.text("negativeInf", "-Inf"), f64::NEG_INFINITY),
            ],
        })
    }
}

fn layout(options: &Options, syntax: &Syntax) -> Result<Layout> {
    let comment = options.character("comment", None)?;
    let is_usual = syntax.escape.is_some() && !syntax.trims_start && !syntax.trims_end;
    let framing = match (options.flag("multiLine", false)?, options.get("lineSep")) {
        (false, None) if is_usual => Framing::DelimitedLines,
        (false, _) => Layout::lines(options)?,
        (true, None | Some("\n" | "\r\n" | "\r")) => {
            let syntax = syntax.clone();
            Framing::Measured(Arc::new(move |text| syntax.record_length(text, comment)))
        }
        (true, Some(_)) => return Err(Error::unsupported("multiLine with another lineSep")),
    };
    let text = |byte: Option<u8>| String::from_iter(byte.map(char::from));
    let titles = options.text("skipRows", "0").parse();
    Ok(Layout {
        charset: options.charset()?,
        dialect: Dialect {
            separator: syntax.separator.clone(),
            quote: text(syntax.quote),
            escape: text(syntax.escape.filter(|_| syntax.escape != syntax.quote)),
            quoted_breaks: matches!(framing, Framing::Measured(_)),
            ..Dialect::default()
        },
        skips_blanks: true,
        comment,
        titles: titles.map_err(|_| options.invalid("skipRows", "a number of rows"))?,
        has_header: options.flag("header", false)?,
        ..Layout::new(framing)
    })
}
