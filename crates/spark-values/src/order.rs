//! Spark's order and equality of single values.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use crate::Value;

/// The same number, with one zero and one NaN.
#[inline]
pub fn normal_double(value: f64) -> f64 {
    if value.is_nan() { f64::NAN } else { value + 0.0 }
}

/// NaN equals itself and is the greatest, and the zeros are equal.
#[inline]
fn compare_doubles(left: f64, right: f64) -> Ordering {
    left.partial_cmp(&right).unwrap_or_else(|| left.is_nan().cmp(&right.is_nan()))
}

impl Value {
    /// The order of two values of one type, in which null is the least.
    pub fn total_cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Boolean(left), Self::Boolean(right)) => left.cmp(right),
            (Self::Integer(left), Self::Integer(right)) => left.cmp(right),
            (Self::Double(left), Self::Double(right)) => compare_doubles(*left, *right),
            (Self::Decimal(left), Self::Decimal(right)) => left.cmp(right),
            (Self::String(left), Self::String(right)) => left.cmp(right),
            (Self::Binary(left), Self::Binary(right)) => left.cmp(right),
            (
                Self::CalendarInterval { months, days, micros },
                Self::CalendarInterval { months: m, days: d, micros: u },
            ) => (months, days, micros).cmp(&(m, d, u)),
            (Self::List(left), Self::List(right)) => compare_lists(left, right, Self::total_cmp),
            (Self::Map(left), Self::Map(right)) => compare_lists(left, right, |left, right| {
                left.0.total_cmp(&right.0).then_with(|| left.1.total_cmp(&right.1))
            }),
            _ => other.is_null().cmp(&self.is_null()),
        }
    }

    /// Equal for values that [`total_cmp`](Self::total_cmp) finds equal.
    fn total_hash(&self, state: &mut impl Hasher) {
        match self {
            Self::Null => state.write_u8(0),
            Self::Boolean(value) => value.hash(state),
            Self::Integer(value) => value.hash(state),
            Self::Double(value) => normal_double(*value).to_bits().hash(state),
            Self::Decimal(value) => value.hash(state),
            Self::String(value) => value.hash(state),
            Self::Binary(value) => value.hash(state),
            Self::CalendarInterval { months, days, micros } => (months, days, micros).hash(state),
            Self::List(items) => items.iter().for_each(|item| item.total_hash(state)),
            Self::Map(entries) => entries.iter().for_each(|(key, _)| key.total_hash(state)),
        }
    }
}

fn compare_lists<T>(left: &[T], right: &[T], compare: impl Fn(&T, &T) -> Ordering) -> Ordering {
    let mut orders = left.iter().zip(right).map(|(left, right)| compare(left, right));
    orders.find(|order| order.is_ne()).unwrap_or_else(|| left.len().cmp(&right.len()))
}

/// A [`Value`], or a reference to one, as the key of a set or a map.
#[derive(Clone, Copy, Debug)]
pub struct Key<V = Value>(pub V);

impl<V: Borrow<Value>> Ord for Key<V> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.borrow().total_cmp(other.0.borrow())
    }
}

impl<V: Borrow<Value>> PartialOrd for Key<V> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<V: Borrow<Value>> PartialEq for Key<V> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<V: Borrow<Value>> Eq for Key<V> {}

impl<V: Borrow<Value>> Hash for Key<V> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.borrow().total_hash(state);
    }
}
