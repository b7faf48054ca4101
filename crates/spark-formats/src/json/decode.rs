//! Makes columns of JSON values, one column at a time.
//!
//! A value of the wrong type is null. So is an array or a map that holds one, but not a struct.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ListArray, UInt32Array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::take;
use foldhash::HashMap;
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{Field, Type, nested};

use super::Json;
use super::lexer::Flaw;
use super::tape::{ABSENT, Kind, Slot, Tape};
use crate::malformed::Malformed;
use crate::numbers::nulls_at;

pub struct Columns<'a> {
    pub json: &'a Json,
    pub tape: &'a Tape<'a>,
    /// For each record, how many tokens come before it.
    pub starts: &'a [Slot],
    /// Whether a number or an object that is read as a string stays as it is spelled.
    pub keeps_spelling: bool,
    pub malformed: &'a mut Malformed,
}

/// An array, and the rows whose values were of the wrong type.
type Decoded = (ArrayRef, Vec<usize>);

pub fn refuse_other_keys(data_type: &Type) -> Result<()> {
    if data_type.contains(&|own| matches!(own, Type::Map(key, _) if **key != Type::String)) {
        return Err(Error::invalid(format!("the keys of maps in {data_type} must be strings"))
            .condition("DATATYPE_MISMATCH.INVALID_JSON_MAP_KEY_TYPE"));
    }
    Ok(())
}

impl Flaw {
    pub fn describe(self, text: &str) -> String {
        let (before, after) = text.split_at_checked(self.offset).unwrap_or((text, ""));
        let place = match before.matches('\n').count() {
            _ if after.is_empty() => String::new(),
            0 => format!(" at {}", quoted(after)),
            lines => format!(" in line {}", lines + 1),
        };
        format!("{} is no JSON, as {}{place}", quoted(text), self.problem)
    }
}

impl Columns<'_> {
    /// A column for each of `fields`. Each of `slots` is an object, or else gives nulls.
    pub fn fields(
        &mut self,
        slots: &[Slot],
        fields: &[Field],
        path: &str,
    ) -> Result<Vec<ArrayRef>> {
        let by_name: HashMap<&str, usize> = fields.iter().map(|own| &*own.name).zip(0..).collect();
        let mut values = vec![vec![ABSENT; slots.len()]; fields.len()];
        let objects =
            slots.iter().enumerate().filter(|(_, own)| self.tape.kind(**own) == Kind::Object);
        for (row, &object) in objects.filter(|_| !fields.is_empty()) {
            // Keys mostly come in the order of the fields.
            let mut next = 0;
            for (key, value) in self.tape.entries(object) {
                let is_next = fields.get(next).is_some_and(|field| field.name == key);
                if let Some(index) = if is_next { Some(next) } else { by_name.get(&*key).copied() }
                {
                    (values[index][row], next) = (value, index + 1);
                }
            }
        }
        let column = |(field, values): (&Field, Vec<Slot>)| {
            let name =
                if path.is_empty() { field.name.clone() } else { format!("{path}.{}", field.name) };
            if values.iter().all(|&value| value == ABSENT) {
                self.doubt_letter_case(slots, &field.name, &name);
            }
            Ok(self.column(&values, &field.data_type, &name)?.0)
        };
        fields.iter().zip(values).map(column).collect()
    }

    /// `name` is for messages.
    pub fn column(&mut self, slots: &[Slot], of: &Type, name: &str) -> Result<Decoded> {
        let tape = self.tape;
        let lacking = |kind| (0..slots.len()).filter(move |&row| tape.kind(slots[row]) != kind);
        let (array, mut missing, spoiled): (ArrayRef, Vec<usize>, Vec<usize>) = match of {
            Type::Struct(fields) => {
                let missing = Vec::from_iter(lacking(Kind::Object));
                let (parts, nulls) =
                    (self.fields(slots, fields, name)?, nulls_at(&missing, slots.len()));
                (nested::structs(fields, parts, nulls, slots.len())?, missing, Vec::new())
            }
            Type::Array(_) | Type::Map(..) => {
                let kind = if matches!(of, Type::Array(_)) { Kind::Array } else { Kind::Object };
                let missing = Vec::from_iter(lacking(kind));
                let (array, spoiled) = self.collection(slots, kind, of, &missing, name)?;
                (array, missing, spoiled)
            }
            _ => self.scalars(slots, of).map(|(array, missing)| (array, missing, Vec::new()))?,
        };
        if matches!(of, Type::Decimal(..)) {
            let strings = (0..slots.len()).filter(|&row| tape.kind(slots[row]) == Kind::String);
            for slot in strings.filter(|&row| array.is_valid(row)).map(|row| slots[row]) {
                if tape.at(slot).text.contains(',') {
                    let record = self.record_of(slot);
                    self.malformed.doubt_comma(record, name, tape.at(slot).text);
                }
            }
        }
        missing.retain(|&row| self.tape.value(slots[row]).is_some());
        for &row in &missing {
            let (record, text) = (self.record_of(slots[row]), self.tape.at(slots[row]).text);
            match self.tape.kind(slots[row]) {
                Kind::String if of.is_numeric() || *of == Type::Boolean => {
                    let problem =
                        || format!("column {name}: the string {} is no {of}", quoted(text));
                    self.malformed.note(record, name, "it is read as null", &problem);
                }
                _ => self.malformed.note_value(record, name, text, of),
            }
        }
        missing.extend(spoiled);
        Ok((array, missing))
    }

    /// Also gives the rows that are null as they hold a value of the wrong type.
    fn collection(
        &mut self,
        slots: &[Slot],
        kind: Kind,
        of: &Type,
        missing: &[usize],
        name: &str,
    ) -> Result<Decoded> {
        let mut items = Vec::new();
        let offsets = OffsetBuffer::from_lengths(slots.iter().map(|&slot| {
            let before = items.len();
            if self.tape.kind(slot) == kind {
                let is_map = usize::from(kind == Kind::Object);
                items.extend(self.tape.elements(slot).skip(is_map).step_by(1 + is_map));
            }
            items.len() - before
        }));
        let nulls = nulls_at(missing, slots.len());
        let (array, failed): Decoded = match of {
            Type::Map(key, value) => {
                let keys = Vec::from_iter(items.iter().map(|value| value - 1));
                let (keys, (values, failed)) =
                    (self.column(&keys, key, name)?.0, self.column(&items, value, name)?);
                (nested::maps((key, value), offsets.clone(), [keys, values], nulls)?, failed)
            }
            Type::Array(element) => {
                let (values, failed) = self.column(&items, element, name)?;
                let field = element.arrow_element();
                (Arc::new(ListArray::try_new(field, offsets.clone(), values, nulls)?), failed)
            }
            _ => return Err(Error::internal(format!("{of} is no collection"))),
        };
        let row_of = |item: &usize| offsets.partition_point(|&start| start as usize <= *item) - 1;
        let spoiled: Vec<usize> = failed.iter().map(row_of).collect();
        if spoiled.is_empty() {
            return Ok((array, spoiled));
        }
        let rows =
            UInt32Array::new((0..slots.len() as u32).collect(), nulls_at(&spoiled, slots.len()));
        Ok((take(&array, &rows, None)?, spoiled))
    }

    fn record_of(&self, slot: Slot) -> usize {
        self.starts.partition_point(|&start| start <= slot) - 1
    }

    fn doubt_letter_case(&mut self, objects: &[Slot], field: &str, name: &str) {
        let Some(&first) = objects.iter().find(|&&own| self.tape.kind(own) == Kind::Object) else {
            return;
        };
        let lower = field.to_lowercase();
        if let Some((key, _)) =
            self.tape.entries(first).find(|(key, _)| key.to_lowercase() == lower)
        {
            let record = self.record_of(first);
            self.malformed.doubts.doubt(&format!("{name} case"), record, || {
                let message =
                    format!("column {name} is null, as the key is spelled {}", quoted(&key));
                Error::warning(message)
                    .hint("JSON keys match in their exact letter case, so declare it that way")
            });
        }
    }
}
