//! Data types.

use penstock_core::{Error, Result, closest};
use penstock_spark_values::{Field, IntervalUnit, Type};

use super::{LEVEL, Parser};
use crate::ast::Length;

const SIMPLE_TYPES: [(&str, Type); 22] = [
    ("STRING", Type::String),
    ("INT", Type::Int),
    ("INTEGER", Type::Int),
    ("BIGINT", Type::Long),
    ("LONG", Type::Long),
    ("DOUBLE", Type::Double),
    ("BOOLEAN", Type::Boolean),
    ("DATE", Type::Date),
    ("TIMESTAMP WITHOUT TIME ZONE", Type::TimestampNtz),
    ("TIMESTAMP WITH LOCAL TIME ZONE", Type::Timestamp),
    ("TIMESTAMP", Type::Timestamp),
    ("TIMESTAMP_LTZ", Type::Timestamp),
    ("TIMESTAMP_NTZ", Type::TimestampNtz),
    ("TINYINT", Type::Byte),
    ("BYTE", Type::Byte),
    ("SMALLINT", Type::Short),
    ("SHORT", Type::Short),
    ("FLOAT", Type::Float),
    ("REAL", Type::Float),
    ("BINARY", Type::Binary),
    ("VARIANT", Type::Variant),
    ("VOID", Type::Null),
];

pub(super) const INTERVAL_UNITS: [(&str, IntervalUnit); 6] = [
    ("YEAR", IntervalUnit::Year),
    ("MONTH", IntervalUnit::Month),
    ("DAY", IntervalUnit::Day),
    ("HOUR", IntervalUnit::Hour),
    ("MINUTE", IntervalUnit::Minute),
    ("SECOND", IntervalUnit::Second),
];

/// There is none for units that mix months with days.
pub(super) fn interval_type(from: IntervalUnit, to: IntervalUnit) -> Option<Type> {
    match (from <= IntervalUnit::Month, to <= IntervalUnit::Month) {
        (true, true) => Some(Type::YearMonth(from, to)),
        (false, false) => Some(Type::DayTime(from, to)),
        _ => None,
    }
}

impl Parser<'_> {
    pub fn data_type(&mut self) -> Result<Type> {
        Ok(self.sized_type()?.0)
    }

    pub(super) fn sized_type(&mut self) -> Result<(Type, Option<Length>)> {
        let length = if self.eat_any(&["CHAR", "CHARACTER"]) {
            Some(Length::Char(self.length()?))
        } else {
            self.after("VARCHAR", Self::length)?.map(Length::Varchar)
        };
        let data_type = match length {
            Some(_) => Type::String,
            None => self.nested(LEVEL, Self::unsized_type)?,
        };
        if data_type == Type::String {
            self.after("COLLATE", Self::collation)?;
        }
        Ok((data_type, length))
    }

    pub fn schema(&mut self) -> Result<Vec<Field>> {
        if self.eat("STRUCT <>") {
            return Ok(Vec::new());
        }
        if self.at("STRUCT <") { self.struct_fields() } else { self.list(Self::field) }
    }

    /// Whether a type comes next, rather than the name of a field.
    pub fn is_at_lone_type(&self) -> bool {
        let second = self.peek(1);
        let is_unit = INTERVAL_UNITS.iter().any(|unit| second.is(unit.0));
        is_unit
            || second.is_any(&["WITH", "WITHOUT", "COLLATE"])
            || !(second.is_name() || second.is(":"))
    }

    /// Only the default is accepted.
    pub(super) fn collation(&mut self) -> Result<()> {
        let refusal = self.position();
        let name = self.name()?;
        if name.last().eq_ignore_ascii_case("UTF8_BINARY") {
            return Ok(());
        }
        let error = Error::unsupported(format!("the collation {name} is not supported"));
        Err(self.locate(error.hint("only UTF8_BINARY is; compare lower(...) instead"), &refusal))
    }

    fn length(&mut self) -> Result<u32> {
        if !self.at("(") {
            let error = self.invalid("DATATYPE_MISSING_SIZE", "CHAR and VARCHAR need a length");
            return Err(error.hint("write STRING, or a length as in VARCHAR(20)"));
        }
        self.enclosed(Self::plain_number)
    }

    fn unsized_type(&mut self) -> Result<Type> {
        let token = *self.peek(0);
        if let Some(simple) = self.choose(&SIMPLE_TYPES) {
            if self.at("(") && matches!(simple, Type::Timestamp | Type::TimestampNtz) {
                return Err(self.unsupported("a timestamp with a precision"));
            }
            return Ok(simple);
        }
        if self.eat_any(&["DECIMAL", "DEC", "NUMERIC"]) {
            return self.decimal_type();
        }
        if self.eat("INTERVAL") {
            return match self.choose(&INTERVAL_UNITS) {
                Some(from) => self.interval_type_from(from),
                None => Ok(Type::CalendarInterval),
            };
        }
        if self.eat("ARRAY <") {
            let element = self.data_type()?;
            return self.expect(">").map(|()| Type::array(element));
        }
        if self.eat("MAP <") {
            let key = self.data_type()?;
            self.expect(",")?;
            let value = self.data_type()?;
            return self.expect(">").map(|()| Type::map(key, value));
        }
        if self.at("STRUCT <") || self.at("STRUCT <>") {
            return self.schema().map(Type::structure);
        }
        let name = token.text.to_uppercase();
        Err(match name.as_str() {
            "ARRAY" | "MAP" | "STRUCT" => self
                .invalid("INCOMPLETE_TYPE_DEFINITION", format!("{name} lacks the types within it"))
                .hint("write as in ARRAY<INT>, MAP<STRING, INT> or STRUCT<a: INT>"),
            "TIME" | "GEOMETRY" | "GEOGRAPHY" => self.unsupported(&format!("the type {name}")),
            _ if token.is_name() => {
                let error =
                    self.invalid("UNSUPPORTED_DATATYPE", format!("there is no type {name}"));
                match closest(&name, SIMPLE_TYPES.iter().map(|own| own.0).chain(["DECIMAL"])) {
                    Some(meant) => error.hint(format!("did you mean {meant}?")),
                    None => error,
                }
            }
            _ => self.expected("a type"),
        })
    }

    fn decimal_type(&mut self) -> Result<Type> {
        if !self.eat("(") {
            return Ok(Type::Decimal(10, 0));
        }
        let precision: u32 = self.plain_number()?;
        let scale = self.after(",", Self::plain_number)?.unwrap_or(0);
        let found = self.decimal_of(precision.into(), scale)?;
        self.expect(")").map(|()| found)
    }

    pub(super) fn decimal_of(&self, precision: i64, scale: i64) -> Result<Type> {
        if precision > Type::MAX_PRECISION.into() {
            let message = format!("a decimal has at most 38 digits, not {precision}");
            return Err(self.invalid("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message));
        }
        if precision < scale.max(1) {
            let message = format!("a decimal cannot have precision {precision} and scale {scale}");
            return Err(self.invalid("PARSE_SYNTAX_ERROR", message));
        }
        Ok(Type::Decimal(precision as u8, scale as u8))
    }

    /// Reads the `TO unit` that may follow.
    pub(super) fn interval_type_from(&mut self, from: IntervalUnit) -> Result<Type> {
        let to = if self.eat("TO") {
            self.choose(&INTERVAL_UNITS).filter(|to| *to > from)
        } else {
            Some(from)
        };
        to.and_then(|to| interval_type(from, to)).ok_or_else(|| {
            let message = "an interval goes from YEAR to MONTH, or from DAY, HOUR or MINUTE to a \
                           smaller unit";
            self.invalid("PARSE_SYNTAX_ERROR", message)
        })
    }

    fn struct_fields(&mut self) -> Result<Vec<Field>> {
        self.expect("STRUCT <")?;
        let fields = if self.at(">") { Vec::new() } else { self.list(Self::field)? };
        self.expect(">").map(|()| fields)
    }

    fn field(&mut self) -> Result<Field> {
        let name = self.declared_identifier()?;
        self.eat(":");
        let data_type = self.data_type()?;
        self.eat("NOT NULL");
        self.after("COMMENT", Self::string)?;
        Ok(Field::new(name, data_type))
    }
}
