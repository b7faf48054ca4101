//! `IN` with a list.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::Int64Type;
use foldhash::HashSet;
use penstock_core::Result;

use crate::cast::longs;
use crate::coercion::cast_all;
use crate::evaluate::valid;
use crate::{
    Column, Comparison, Datum, Effort, Expr, Key, Rows, Settings, Type, Value, common_type_of,
};

/// Up to this many items, comparing with each is quicker than hashing.
const SHORT_LIST: usize = 4;

pub fn in_list(value: Expr, list: Vec<Expr>, settings: &Settings) -> Result<Expr> {
    let all = Vec::from_iter([value].into_iter().chain(list));
    let types = || all.iter().map(|own| &own.data_type);
    let first = &all[0].data_type;
    let common = common_type_of(types(), settings)
        .or_else(|| types().all(|own| own.has_shape_of(first)).then(|| first.clone()));
    let (all, data_type) = cast_all(all, common, "the values of IN", settings)?;
    data_type.check_orderable("IN")?;
    let constants: Option<Vec<_>> = all[1..].iter().map(|own| own.constant().ok()?).collect();
    let Some(constants) = constants else {
        return Ok(Expr::lazy_call("in", all, Type::Boolean, compare_each));
    };
    let set = Set::new(constants, &data_type)?;
    let call = Expr::lazy_call("in", all, Type::Boolean, move |all, rows| {
        all[0].evaluate(rows)?.map(|values| Ok(Arc::new(set.find(values, &data_type)?)))
    });
    Ok(call.with_effort(Effort::Total))
}

/// An item is evaluated only for the rows that none before it matched.
fn compare_each(all: &[Expr], rows: &Rows) -> Result<Datum> {
    let values = all[0].array(rows)?;
    let subject = Column::new("in", all[0].data_type.clone());
    let tests = all[1..].iter().map(|item| subject.expr().compare(Comparison::Equal, item.clone()));
    Expr::any(tests).evaluate(&rows.clone().with([(subject.id, values)]))
}

struct Set {
    members: Members,
    has_null: bool,
}

enum Members {
    Few(Vec<Datum>),
    Integers(HashSet<i64>),
    Strings(HashSet<String>),
    Any(HashSet<Key>),
}

impl Set {
    fn new(mut values: Vec<Value>, data_type: &Type) -> Result<Self> {
        let has_null = values.iter().any(Value::is_null);
        values.retain(|value| !value.is_null());
        let members = match values.first() {
            _ if values.len() <= SHORT_LIST => {
                let each = |value| Value::array([value], data_type).map(Datum::Constant);
                Members::Few(values.iter().map(each).collect::<Result<_>>()?)
            }
            Some(Value::Integer(_)) => {
                Members::Integers(values.iter().filter_map(Value::as_integer).collect())
            }
            Some(Value::String(_)) => {
                Members::Strings(values.iter().filter_map(Value::as_str).map(From::from).collect())
            }
            _ => Members::Any(values.into_iter().map(Key).collect()),
        };
        Ok(Self { members, has_null })
    }

    fn find(&self, values: &ArrayRef, data_type: &Type) -> Result<BooleanArray> {
        let len = values.len();
        let found = match &self.members {
            Members::Few(members) => {
                let values = Datum::Array(values.clone());
                let mut found = BooleanBuffer::new_unset(len);
                for member in members {
                    found = &found | Comparison::Equal.apply(&values, member)?.values();
                }
                found
            }
            Members::Integers(members) => {
                let values = longs(values)?;
                let values = values.as_primitive::<Int64Type>().values();
                BooleanBuffer::collect_bool(len, |row| members.contains(&values[row]))
            }
            Members::Strings(members) => {
                let values = values.as_string_view();
                BooleanBuffer::collect_bool(len, |row| members.contains(values.value(row)))
            }
            Members::Any(members) => BooleanBuffer::collect_bool(len, |row| {
                members.contains(&Key(Value::at(values, data_type, row)))
            }),
        };
        let known = if self.has_null { &valid(values) & &found } else { valid(values) };
        Ok(BooleanArray::new(
            found,
            Some(NullBuffer::new(known)).filter(|own| own.null_count() > 0),
        ))
    }
}
