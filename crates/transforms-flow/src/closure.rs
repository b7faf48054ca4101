use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array, UInt32Array};
use arrow::compute;
use hashbrown::HashMap;
use penstock_core::{
    BATCH_ROWS, Batch, Batches, Emitter, Error, Operator, Result, Task, inputs, quoted,
};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Field, KeyEncoder, Schema, Value, ValueType, Zone};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::keys::key_bytes;
use crate::memory::hold;

/// About what the tree takes for each input row, besides the ids.
const BYTES_PER_LINK: usize = 160;

/// Turns parent and child pairs into a closure table: one row for each node and each of its
/// ancestors, itself included, with their distance.
///
/// # Differences from Hop
///
/// - A tree may be deeper than 50 levels. Only a true cycle stops the run.
/// - Parent ids of another type are converted to the children's type, and so are found.
///
/// # Limits
///
/// The pairs must fit into `--memory`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClosureGenerator {
    /// The field with the parent's id. Null marks a root.
    parent_id_field: String,
    /// The field with the child's id. Of several rows for one child the last counts.
    child_id_field: String,
    /// The name of the field for the distance.
    distance_field: String,
    /// Makes the Integer 0 mark a root too.
    is_root_zero: bool,
}

impl Transform for ClosureGenerator {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (parent, child) =
            (cx.main().column(&self.parent_id_field)?, cx.main().column(&self.child_id_field)?);
        let distance = Field::new(&self.distance_field, ValueType::Integer).with_length(10, 0);
        let fields =
            [parent.field().clone(), child.field().clone(), distance.with_origin(cx.name())];
        let output: Schema = fields.into_iter().map(Field::with_fresh_id).collect();
        let kind = child.field().kind;
        let closure = Closure {
            to_parent_type: Arc::new(Converter::to_type(
                cx.rules(),
                child.field(),
                parent.field().kind,
            )?),
            parent: parent.as_type(cx.rules(), kind)?,
            child,
            is_root_zero: self.is_root_zero,
            zone: cx.rules().zone,
        };
        Ok(Step::new(output, Task::operator(closure)))
    }
}

struct Closure {
    parent: Column,
    child: Column,
    to_parent_type: Arc<Converter>,
    is_root_zero: bool,
    zone: Zone,
}

/// An id, which is known by the first place that it has among all ids.
#[derive(Clone, Default)]
struct Node {
    parent: Option<u32>,
    is_child: bool,
    hash: i32,
}

impl Operator for Closure {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [main] = inputs(all)?;
        let reservation = out.cx().reserve_memory();
        let mut links = Vec::new();
        for batch in main {
            let batch = batch?;
            let pairs = batch
                .with_columns(vec![self.child.values(&batch)?, self.parent.values(&batch)?])
                .compact();
            let bytes = 3 * pairs.memory_size() + BYTES_PER_LINK * pairs.len();
            hold(&reservation, reservation.size() + bytes, "the tree")?;
            links.push(pairs);
        }
        if links.is_empty() {
            return Ok(());
        }
        let links = Batch::concat(&links)?;
        let ids = compute::concat(&[links.column(0).as_ref(), links.column(1).as_ref()])?;
        let nodes = self.nodes(&ids)?;
        let mut children: Vec<u32> =
            (0..links.len() as u32).filter(|&n| nodes[n as usize].is_child).collect();
        sort_as_java_map(&mut children, |&node| nodes[node as usize].hash);

        let mut rows = Vec::new();
        for child in children {
            let line = std::iter::successors(Some(child), |&node| nodes[node as usize].parent);
            let start = rows.len();
            rows.extend(
                line.zip(0..).take(links.len() + 2).map(|(node, distance)| (node, child, distance)),
            );
            if rows.len() - start > links.len() + 1 {
                return Err(self.cycle(&ids, child)?);
            }
            sort_as_java_map(&mut rows[start..], |row| nodes[row.0 as usize].hash);
            if rows.len() >= BATCH_ROWS {
                self.emit(&ids, std::mem::take(&mut rows), out)?;
            }
        }
        self.emit(&ids, rows, out)
    }
}

impl Closure {
    /// `ids` holds the children of all rows, and then their parents.
    fn nodes(&self, ids: &ArrayRef) -> Result<Vec<Node>> {
        let field = self.child.field();
        let keys = key_bytes(&[KeyEncoder::exact(field).encode(ids)?], ids.len())?;
        let mut first_places = HashMap::new();
        let node_at = |place: usize| *first_places.entry(keys.value(place)).or_insert(place as u32);
        let named: Vec<u32> = (0..ids.len()).map(node_at).collect();
        let mut nodes = vec![Node::default(); ids.len()];
        let count = ids.len() / 2;
        for (&child, &parent) in named[..count].iter().zip(&named[count..]) {
            let parent_id = Value::at(ids, field.kind, parent as usize)?;
            let is_root =
                parent_id.is_null() || (self.is_root_zero && parent_id == Value::Integer(0));
            nodes[parent as usize].hash = parent_id.java_hash();
            let hash = Value::at(ids, field.kind, child as usize)?.java_hash();
            nodes[child as usize] =
                Node { parent: (!is_root).then_some(parent), is_child: true, hash };
        }
        Ok(nodes)
    }

    fn cycle(&self, ids: &ArrayRef, node: u32) -> Result<Error> {
        let id = Value::at(ids, self.child.field().kind, node as usize)?.to_java_string(self.zone);
        let message = format!("the ancestors of {} form a cycle", quoted(&id));
        Ok(Error::bad_value(message).hint("give each root a null parent"))
    }

    fn emit(&self, ids: &ArrayRef, rows: Vec<(u32, u32, i64)>, out: &mut Emitter) -> Result<()> {
        let (ids, to_parent_type) = (ids.clone(), self.to_parent_type.clone());
        out.defer(move |out| {
            let ids_at = |nodes: UInt32Array| compute::take(&ids, &nodes, None);
            let parents = ids_at(UInt32Array::from_iter_values(rows.iter().map(|row| row.0)))?;
            let children = ids_at(UInt32Array::from_iter_values(rows.iter().map(|row| row.1)))?;
            let distances = Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.2)));
            let parents = to_parent_type.convert_all(&parents)?;
            out.emit(Batch::new(vec![parents, children, distances], rows.len()))
        })
    }
}

/// Hop gives its rows in the order of a `HashMap`: by bucket, and then as they were added.
fn sort_as_java_map<T>(items: &mut [T], hash_of: impl Fn(&T) -> i32) {
    let buckets = (items.len() * 4).div_ceil(3).next_power_of_two().max(16);
    items.sort_by_key(|item| {
        let hash = hash_of(item) as u32;
        (hash ^ (hash >> 16)) as usize % buckets
    });
}
