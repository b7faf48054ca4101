//! Makes rows of the records of a JSON file.

use arrow::array::UInt32Array;
use penstock_core::{Batch, Error, Output, Result, quoted};
use penstock_files::text::{Chunk, Framing};
use penstock_spark_values::Field;

use super::Json;
use super::decode::{Columns, refuse_other_keys};
use super::tape::{ABSENT, Kind, Slot, Tape};
use crate::malformed::Malformed;
use crate::scan::{Decoder, Layout};

pub struct Reader {
    json: Json,
    fields: Vec<Field>,
    corrupt: Option<usize>,
}

impl Json {
    pub fn reader(self, fields: &[Field]) -> Result<Reader> {
        fields.iter().try_for_each(|field| refuse_other_keys(&field.data_type))?;
        Ok(Reader {
            corrupt: self.policy.corrupt_index(fields)?,
            json: self,
            fields: fields.to_vec(),
        })
    }
}

impl Reader {
    /// Adds the object of each row that `text` gives: one, or each element of an array.
    fn parse<'a>(
        &self,
        (record, text): (usize, &'a [u8]),
        tape: &mut Tape<'a>,
        objects: &mut Vec<Slot>,
        malformed: &mut Malformed,
    ) {
        let is_lines = !matches!(self.json.layout.framing, Framing::Whole);
        let mut reject = |key: &str, problem: &dyn Fn() -> String| {
            malformed.note(record, key, "it gives a row of nulls", problem);
            objects.push(ABSENT);
        };
        let Ok(text) = simdutf8::basic::from_utf8(text) else {
            return reject("encoding", &|| {
                "a record has bytes that are not in the encoding".into()
            });
        };
        let (root, rest) = match self.json.grammar.parse(text, tape) {
            Ok((ABSENT, _)) => return,
            Ok(parsed) => parsed,
            Err(flaw) if is_lines && matches!(text.trim(), "{" | "[" | "[{") => {
                return reject("syntax", &|| {
                    flaw.describe(text) + " (is multiLine = true missing?)"
                });
            }
            Err(flaw) => return reject("syntax", &|| flaw.describe(text)),
        };
        let is_object = |slot| tape.kind(slot) == Kind::Object;
        match tape.kind(root) {
            Kind::Object => objects.push(root),
            Kind::Array if tape.elements(root).all(is_object) => {
                objects.extend(tape.elements(root))
            }
            _ => return reject("syntax", &|| format!("{} is no JSON object", quoted(text))),
        }
        if rest.contains('{') {
            malformed.doubts.doubt("further values", record, || {
                Error::warning("only the first JSON value of a record is read, and more follow")
                    .hint("put each object on a line of its own, and do not set multiLine")
            });
        }
    }

    /// The key under which `object` has the columns, if it has none itself.
    fn wrapper(&self, tape: &Tape<'_>, object: Slot) -> Option<String> {
        const MOST_KEYS: usize = 100;
        let has_column = |slot| {
            let is_column = |key: &str| self.fields.iter().any(|field| field.name == key);
            tape.kind(slot) == Kind::Object
                && tape.entries(slot).take(MOST_KEYS).any(|(key, _)| is_column(&key))
        };
        let is_small = || tape.entries(object).nth(MOST_KEYS).is_none();
        if tape.kind(object) != Kind::Object || has_column(object) || !is_small() {
            return None;
        }
        let (key, _) = tape.entries(object).find(|&(_, value)| match tape.kind(value) {
            Kind::Array => tape.elements(value).next().is_some_and(has_column),
            _ => has_column(value),
        })?;
        Some(key.into_owned())
    }
}

impl Decoder for Reader {
    fn layout(&self) -> &Layout {
        &self.json.layout
    }

    fn decode(&self, chunk: Chunk, wanted: &[usize], out: &mut Output<'_>) -> Result<Batch> {
        let len = chunk.records.len();
        let text = |record: usize| chunk.bytes(&chunk.records[record]);
        let (mut tape, mut malformed) =
            (Tape::default(), Malformed::new(self.json.policy.mode, len));
        let (mut starts, mut objects, mut origins) = (Vec::new(), Vec::new(), Vec::new());
        for record in 0..len {
            starts.push(tape.0.len() as Slot);
            self.parse((record, text(record)), &mut tape, &mut objects, &mut malformed);
            origins.resize(objects.len(), record as u32);
        }
        if let Some(key) = objects.first().and_then(|&first| self.wrapper(&tape, first)) {
            malformed.doubts.doubt("wrapped", origins[0] as usize, || {
                Error::warning(format!("the columns are null, as they lie within {}", quoted(&key)))
                    .hint("declare that key as the column, and take it apart with inline() or .*")
            });
        }
        // Which records are malformed cannot be told from no field.
        let only_corrupt = self.corrupt.is_some_and(|index| wanted == [index]);
        let mut read =
            if only_corrupt { Vec::from_iter(0..self.fields.len()) } else { wanted.to_vec() };
        read.retain(|&index| Some(index) != self.corrupt);
        read.sort_unstable();
        read.dedup();
        let fields = Vec::from_iter(read.iter().map(|&index| self.fields[index].clone()));
        let (json, keeps_spelling) = (&self.json, self.json.options.get("encoding").is_none());
        let mut columns = Columns {
            json,
            tape: &tape,
            starts: &starts,
            keeps_spelling,
            malformed: &mut malformed,
        };
        let columns = columns.fields(&objects, &fields, "")?;

        let each_origin = || origins.iter().map(|&record| record as usize);
        let column = |index: &usize| match read.binary_search(index) {
            Ok(at) => columns[at].clone(),
            Err(_) => malformed.texts(each_origin(), text),
        };
        let records = Batch::new(Vec::new(), len).located(chunk.locator());
        let rows = records.take(&UInt32Array::from(origins.clone()))?;
        let rows = rows.with_columns(wanted.iter().map(column).collect());
        malformed.settle(&records, rows, each_origin(), out)
    }
}
