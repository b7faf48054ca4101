//! Finds the type that holds all of some JSON values.

use std::collections::BTreeMap;

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{Field, Type};

use super::Json;
use super::tape::{ABSENT, Kind, Slot, Tape, Token};
use crate::malformed::Mode;
use crate::{ListedFile, numbers, schema};

const MOST_DEPTH: usize = 100;
const MOST_FIELDS: usize = 100_000;

/// What is known so far. Where values of two shapes meet, it is a string.
pub enum Shape {
    Scalar(Type),
    Array(Box<Shape>),
    Object(BTreeMap<String, Shape>),
}

pub const UNKNOWN: Shape = Shape::Scalar(Type::Null);

impl Shape {
    fn of(known: &Type) -> Self {
        match known {
            Type::Array(element) => Self::Array(Box::new(Self::of(element))),
            Type::Struct(fields) => Self::of_fields(fields),
            other => Self::Scalar(other.clone()),
        }
    }

    fn of_fields(fields: &[Field]) -> Self {
        Self::Object(
            fields.iter().map(|own| (own.name.clone(), Self::of(&own.data_type))).collect(),
        )
    }
}

pub struct Inference<'a> {
    json: &'a Json,
    only_strings: bool,
    prefers_decimals: bool,
    takes_timestamps: bool,
    drops_nulls: bool,
    fields: usize,
}

impl Json {
    pub fn infer(&self, files: &[ListedFile], seen: &[Field]) -> Result<Vec<Field>> {
        let (mut inference, mut shape) = (self.inference()?, Shape::of_fields(seen));
        let mut has_malformed = false;
        for file in files {
            for chunk in self.layout.open(&file.path, file.size)? {
                let chunk = chunk?;
                let mut tape = Tape::default();
                for record in &chunk.records {
                    let locate = |error: Error| error.in_data(Some(chunk.position(record)));
                    let text = chunk.bytes(record);
                    tape.0.clear();
                    let parsed = simdutf8::basic::from_utf8(text).ok();
                    let is_whole = match parsed.map(|text| self.grammar.parse(text, &mut tape)) {
                        Some(Ok((root, _))) => {
                            inference.observe_rows(&mut shape, &tape, root).map_err(locate)?
                        }
                        _ => false,
                    };
                    if !is_whole && self.policy.mode == Mode::FailFast {
                        let text = quoted(&String::from_utf8_lossy(text));
                        let error = Error::bad_value(format!("{text} is no JSON object"));
                        return Err(locate(error.condition("MALFORMED_RECORD_IN_PARSING")));
                    }
                    has_malformed |= !is_whole;
                }
            }
        }
        if let Shape::Object(fields) = &mut shape
            && has_malformed
            && self.policy.mode == Mode::Permissive
        {
            fields.insert(self.policy.corrupt_column.clone(), Shape::Scalar(Type::String));
        }
        Ok(match inference.type_of(&shape) {
            Some(Type::Struct(fields)) => fields.to_vec(),
            _ => Vec::new(),
        })
    }

    pub(super) fn inference(&self) -> Result<Inference<'_>> {
        Ok(Inference {
            json: self,
            only_strings: self.options.flag("primitivesAsString", false)?,
            prefers_decimals: self.options.flag("prefersDecimal", false)?,
            takes_timestamps: self.options.flag("inferTimestamp", false)?,
            drops_nulls: self.options.flag("dropFieldIfAllNull", false)?,
            fields: 0,
        })
    }
}

impl Inference<'_> {
    /// Takes in an object, or an array of them. Returns false for anything else but a null.
    fn observe_rows(&mut self, shape: &mut Shape, tape: &Tape<'_>, root: Slot) -> Result<bool> {
        let rows = match tape.kind(root) {
            Kind::Array => tape.elements(root).collect(),
            _ => vec![root],
        };
        if !rows.iter().all(|&row| matches!(tape.kind(row), Kind::Object | Kind::Null)) {
            return Ok(false);
        }
        rows.into_iter().try_for_each(|row| self.observe(shape, tape, row, 0)).map(|()| true)
    }

    pub fn observe(
        &mut self,
        shape: &mut Shape,
        tape: &Tape<'_>,
        slot: Slot,
        depth: usize,
    ) -> Result<()> {
        if slot == ABSENT || matches!(shape, Shape::Scalar(Type::String)) {
            return Ok(());
        }
        if depth > MOST_DEPTH || self.fields > MOST_FIELDS {
            let limits = format!("{MOST_DEPTH} levels or {MOST_FIELDS} different keys");
            return Err(Error::limit(format!("the JSON has more than {limits}"))
                .hint("declare the columns, with a map for keys that vary"));
        }
        let token = tape.at(slot);
        match (&*shape, token.kind) {
            (Shape::Scalar(Type::Null), Kind::Array) => *shape = Shape::Array(Box::new(UNKNOWN)),
            (Shape::Scalar(Type::Null), Kind::Object) => *shape = Shape::Object(BTreeMap::new()),
            _ => {}
        }
        match (&mut *shape, token.kind) {
            (Shape::Array(element), Kind::Array) => {
                for item in tape.elements(slot) {
                    self.observe(element, tape, item, depth + 1)?;
                }
            }
            (Shape::Object(fields), Kind::Object) => {
                for (key, value) in tape.entries(slot) {
                    let field = match fields.get_mut(&*key) {
                        Some(known) => known,
                        None => {
                            self.fields += 1;
                            fields.entry(key.into_owned()).or_insert(UNKNOWN)
                        }
                    };
                    self.observe(field, tape, value, depth + 1)?;
                }
            }
            (Shape::Scalar(known), _) => *known = schema::widen(known, &self.scalar_type(token)),
            _ if self.scalar_type(token) == Type::Null => {}
            _ => *shape = Shape::Scalar(Type::String),
        }
        Ok(())
    }

    fn scalar_type(&self, token: &Token<'_>) -> Type {
        let decimal = |text: &str| numbers::decimal_type(text);
        match token.kind {
            Kind::Null => Type::Null,
            Kind::String if token.text.is_empty() => Type::Null,
            Kind::String => {
                let is_timestamp = || {
                    self.takes_timestamps && self.json.times.timestamp(&token.string()).is_some()
                };
                (self.prefers_decimals.then(|| decimal(&token.text.replace(',', ""))).flatten())
                    .unwrap_or_else(|| if is_timestamp() { Type::Timestamp } else { Type::String })
            }
            Kind::Array | Kind::Object => Type::String,
            _ if self.only_strings => Type::String,
            Kind::True | Kind::False => Type::Boolean,
            Kind::Integer if numbers::integer::<i64>(token.text.as_bytes()).is_some() => Type::Long,
            Kind::Float if !self.prefers_decimals => Type::Double,
            Kind::Integer | Kind::Float => decimal(token.text).unwrap_or(Type::Double),
        }
    }

    /// `None` for an object without a field that can be kept, and for an array of such.
    pub fn type_of(&self, shape: &Shape) -> Option<Type> {
        match shape {
            Shape::Scalar(Type::Null) => (!self.drops_nulls).then_some(Type::String),
            Shape::Scalar(known) => Some(known.clone()),
            Shape::Array(element) => self.type_of(element).map(Type::array),
            Shape::Object(fields) => {
                let named = fields.iter().filter(|(name, _)| !name.is_empty());
                let fields: Vec<Field> = named
                    .filter_map(|(name, own)| Some(Field::new(name, self.type_of(own)?)))
                    .collect();
                (!fields.is_empty()).then(|| Type::structure(fields))
            }
        }
    }
}
