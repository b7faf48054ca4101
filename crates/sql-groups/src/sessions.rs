//! Session windows.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StructArray, TimestampMicrosecondArray};
use arrow::datatypes::TimestampMicrosecondType;
use penstock_core::{Result, Task};
use penstock_spark_values::{Column, Expr, Field, Type};
use penstock_sql_plan::SortKey;

use crate::batches::{Layout, evaluate_keys};
use crate::partitions::{by_partitions, runs};
use crate::window_order;

/// What the input of [`sessions`] must be sorted by.
pub fn sessions_order(keys: &[Expr], time: &Expr) -> Vec<SortKey> {
    window_order(&[keys, std::slice::from_ref(time)].concat(), &[])
}

/// A row is dropped unless its `end` is after its `time`.
pub fn sessions(keys: &[Expr], time: &Expr, end: &Expr, input: &[Column]) -> Result<Vec<Task>> {
    let (own_keys, time, end, layout) =
        (keys.to_vec(), time.clone(), end.clone(), Layout::of(input));
    Ok(vec![by_partitions(keys, input, move |batch, _| {
        let rows = layout.rows(&batch);
        let (starts, ends) = (time.array(&rows)?, end.array(&rows)?);
        let [starts, ends] =
            [&starts, &ends].map(|own| own.as_primitive::<TimestampMicrosecondType>());
        let span = |(start, end): (Option<i64>, Option<i64>)| {
            Some([start?, end?]).filter(|own| own[0] < own[1])
        };
        let spans = Vec::from_iter(starts.iter().zip(ends).map(span));
        let mut sessions = Vec::with_capacity(spans.len());
        for partition in runs(&evaluate_keys(&own_keys, &rows)?, batch.len())? {
            let first = sessions.len();
            sessions.extend(spans[partition].iter().flatten());
            join_overlapping(&mut sessions[first..]);
        }
        let kept = batch.filter(&spans.iter().map(|own| Some(own.is_some())).collect())?;
        Ok(kept.append([to_structs(&sessions, &time.data_type)?]))
    })])
}

/// Widens each span to its session. They are sorted by their starts.
fn join_overlapping(mut spans: &mut [[i64; 2]]) {
    while let Some(&[start, mut end]) = spans.first() {
        let mut count = 1;
        while let Some(next) = spans.get(count).filter(|next| next[0] <= end) {
            (end, count) = (end.max(next[1]), count + 1);
        }
        let (session, rest) = spans.split_at_mut(count);
        session.fill([start, end]);
        spans = rest;
    }
}

fn to_structs(sessions: &[[i64; 2]], time: &Type) -> Result<ArrayRef> {
    let column = |side: usize| -> ArrayRef {
        let times =
            TimestampMicrosecondArray::from_iter_values(sessions.iter().map(|own| own[side]));
        Arc::new(times.with_data_type(time.arrow()))
    };
    let fields = ["start", "end"].map(|name| Field::new(name, time.clone()).arrow());
    Ok(Arc::new(StructArray::try_new(fields.into(), vec![column(0), column(1)], None)?))
}
