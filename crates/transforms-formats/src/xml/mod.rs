//! The transforms and the action on XML.

mod add;
mod advanced;
mod get_data;
mod input_stream;
mod join;
mod output;
mod schema;
mod shape;
mod well_formed;

use penstock_core::Result;
use penstock_documents::xml::Events;
use penstock_files::charset::Charset;
use penstock_hop_values::{Field, non_empty};
use penstock_transforms_files::input_files;

pub use self::add::AddXml;
pub use self::advanced::AdvancedXmlOutput;
pub use self::get_data::GetXmlData;
pub use self::input_stream::XmlInputStream;
pub use self::join::XmlJoin;
pub use self::output::XmlOutput;
pub use self::well_formed::WellFormed;
use crate::reading::Document;

fn events<'a>(document: &Document<'a>) -> Result<Events<'a>> {
    match document {
        Document::Text(text) => Ok(Events::of_text(text)),
        Document::File(file, _) => input_files::open(file).map(Events::of_bytes),
    }
}

fn encoding_or_default(name: String) -> String {
    non_empty(&name).unwrap_or_else(|| "UTF-8".to_owned())
}

/// A character that the charset lacks becomes a reference.
fn encoded(text: &str, charset: &Charset) -> Vec<u8> {
    let mut bytes = Vec::new();
    if charset.is_utf8() {
        return text.into();
    }
    for letter in text.chars() {
        let start = bytes.len();
        charset.encode(letter.encode_utf8(&mut [0; 4]), &mut bytes);
        if bytes[start..] == *b"?" && letter != '?' {
            bytes.splice(start.., format!("&#x{:x};", letter as u32).bytes());
        }
    }
    bytes
}

/// `field` with those of the mask and the decimal, grouping and currency symbols that are given.
fn restyled(field: Field, mask: &str, [decimal, group, currency]: [&str; 3]) -> Field {
    let field = if mask.is_empty() { field } else { field.with_mask(mask) };
    Field {
        decimal: non_empty(decimal).or(field.decimal),
        group: non_empty(group).or(field.group),
        currency: non_empty(currency).or(field.currency),
        ..field
    }
}
