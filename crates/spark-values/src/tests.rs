//! What the binary's cases cannot reach: foreign layouts, and agreement with slower references.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, Int32Array, LargeListArray, ListArray, StringArray, StringViewArray, StructArray,
    TimestampNanosecondArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::Int32Type;
use chrono::{Datelike, NaiveDate};
use penstock_masks::{Decimal, Rounding};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::calendar::Date;
use crate::decimal::{fits, power_of_ten};
use crate::operators::{Binary, attempt};
use crate::{CastMode, Expr, Field, Settings, Type, Value, Zone, cast_array, conform};
use crate::{format, parse};

fn shown(array: &ArrayRef, data_type: &Type) -> Vec<String> {
    assert_eq!(*array.data_type(), data_type.arrow());
    let values = Value::all(array, data_type);
    values.iter().map(|value| format::to_string(value, data_type, Zone::UTC)).collect()
}

#[test]
fn the_calendar_agrees_with_chrono_and_dates_are_read_as_written() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..20_000 {
        let days = random.random_range(-9_000_000..9_000_000);
        let (date, known) = (Date::from_days(days), NaiveDate::from_epoch_days(days).unwrap());
        assert_eq!(date, Date { year: known.year(), month: known.month(), day: known.day() });
        let mut text = Vec::new();
        format::date(days, &mut text);
        assert_eq!(parse::date(&text), Some(days));
    }
}

fn any_decimal(random: &mut StdRng) -> (Expr, Decimal) {
    let precision = random.random_range(1..=38);
    let scale = random.random_range(0..=precision);
    let bound = power_of_ten(random.random_range(1..=precision));
    let digits = random.random_range(1 - bound..bound);
    let literal = Expr::literal(Value::Decimal(digits), Type::Decimal(precision, scale));
    (literal, Decimal::new(digits, scale.into()).unwrap())
}

#[test]
fn decimal_arithmetic_agrees_with_unbounded_decimals() {
    let (mut random, settings) = (StdRng::seed_from_u64(2), Settings::new(0));
    let operators =
        [Binary::Add, Binary::Subtract, Binary::Multiply, Binary::Divide, Binary::Remainder];
    for operator in operators.into_iter().cycle().take(10_000) {
        let ((left, a), (right, b)) = (any_decimal(&mut random), any_decimal(&mut random));
        let expr = attempt(operator, left, right, &settings).unwrap();
        let (precision, scale) = expr.data_type.as_decimal().unwrap();
        let exact = match operator {
            Binary::Add => a.add(&b),
            Binary::Subtract => a.sub(&b),
            Binary::Multiply => a.mul(&b),
            Binary::Divide => a.div(&b, 100, Rounding::Down),
            _ => a.rem(&b),
        };
        let rounded = exact.and_then(|own| own.set_scale(scale.into(), Rounding::HalfUp));
        let wanted =
            rounded.ok().and_then(|own| own.unscaled()).filter(|own| fits(*own, precision));
        assert_eq!(expr.constant().unwrap().unwrap().as_decimal(), wanted, "{expr}");
    }
}

#[test]
fn a_cast_ignores_what_lies_under_a_null_or_outside_a_slice() {
    let texts = Arc::new(StringViewArray::from(vec!["before", "1", "hidden", "2"]));
    let (offsets, nulls) = (OffsetBuffer::from_lengths([1; 4]), [true, true, false, true]);
    let nulls = Some(NullBuffer::from(&nulls));
    let lists = ListArray::new(Type::String.arrow_element(), offsets, texts, nulls);
    let lists: ArrayRef = Arc::new(lists.slice(1, 3));
    let (from, to) = (Type::array(Type::String), Type::array(Type::Int));
    let cast = cast_array(&lists, &from, &to, CastMode::Explicit, &Settings::new(0)).unwrap();
    assert_eq!(shown(&cast, &to), ["[1]", "null", "[2]"]);
}

#[test]
fn foreign_structs_are_matched_by_name_and_widened() {
    let list = LargeListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(7), None])]);
    let parts: Vec<(_, ArrayRef)> = vec![
        ("Seen", Arc::new(TimestampNanosecondArray::from(vec![-1]))),
        ("list", Arc::new(list)),
        ("name", Arc::new(StringArray::from(vec!["Ann"]))),
    ];
    let foreign: ArrayRef = Arc::new(StructArray::try_from(parts).unwrap());
    let to = Type::structure([
        Field::new("name", Type::String),
        Field::new("absent", Type::Date),
        Field::new("seen", Type::Timestamp),
        Field::new("list", Type::array(Type::Decimal(12, 2))),
    ]);
    let wanted = "{Ann, null, 1969-12-31 23:59:59.999999, [7.00, null]}";
    assert_eq!(shown(&conform(&foreign, &to).unwrap(), &to), [wanted]);
}

#[test]
fn foreign_data_of_another_type_is_refused() {
    let foreign: ArrayRef = Arc::new(Int32Array::from(vec![1]));
    for to in [Type::String, Type::Float, Type::Decimal(9, 0), Type::Date] {
        let error = conform(&foreign, &to).unwrap_err();
        assert_eq!(error.message, format!("the data holds int, which is not {to}"));
    }
}
