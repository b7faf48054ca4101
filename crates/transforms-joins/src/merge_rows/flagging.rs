//! Makes output rows from pairs of an old and a new row, either of which may be absent.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray, StringViewBuilder};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::cmp::distinct;
use penstock_core::{Batch, Error, Result};
use penstock_hop_values::{Converter, Field, KeyEncoder, Rules, Value, Zone};

use super::json;
use crate::merge::Picks;

/// A field in which a difference counts as a change.
pub struct Compared {
    index: usize,
    field: Field,
    parser: Converter,
    keys: KeyEncoder,
    zone: Zone,
}

/// The old and the new values of a compared field, and where they differ.
struct Change {
    values: [ArrayRef; 2],
    differs: BooleanBuffer,
}

impl Compared {
    pub fn new(rules: &Rules, index: usize, field: &Field) -> Result<Self> {
        let (parser, field) = (Converter::parsing(rules, field)?, field.eager());
        Ok(Self { index, keys: KeyEncoder::new(rules, &field)?, field, parser, zone: rules.zone })
    }

    fn change(&self, [old, new]: &[Batch; 2], paired: &BooleanBuffer) -> Result<Change> {
        let parsed = |rows: &Batch| self.parser.convert_all(rows.column(self.index));
        let (old, new) = (parsed(old)?, parsed(new)?);
        let differs = distinct(&self.keys.encode(&old)?, &self.keys.encode(&new)?)?;
        Ok(Change { values: [old, new], differs: differs.values() & paired })
    }

    fn describe(&self, change: &Change, row: usize, out: &mut String) -> Result<()> {
        out.push('{');
        json::write_text(&self.field.name, out);
        for (label, values) in [":{\"from\":", ",\"to\":"].into_iter().zip(&change.values) {
            out.push_str(label);
            json::write_value(&Value::at(values, self.field.kind, row)?, self.zone, out);
        }
        out.push_str("}}");
        Ok(())
    }
}

pub struct Flagging {
    pub compared: Vec<Compared>,
    /// Whether an identical row has the old values.
    pub keeps_reference: bool,
    pub lists_changes: bool,
    /// The side and the column of each field that follows the flag.
    pub passed: Vec<(usize, usize)>,
}

impl Flagging {
    pub fn apply(&self, sides: &[Picks]) -> Result<Batch> {
        let [old, new] = sides else { return Err(Error::internal("a pair needs two sides")) };
        let rows = [old.gather()?, new.gather()?];
        let (has_old, has_new) = (old.presence(), new.presence());
        let (len, paired) = (has_old.len(), &has_old & &has_new);
        let changes = self.compared.iter().map(|field| field.change(&rows, &paired));
        let changes = changes.collect::<Result<Vec<_>>>()?;
        let changed =
            changes.iter().fold(BooleanBuffer::new_unset(len), |any, field| &any | &field.differs);
        let flag = |row| match (has_old.value(row), has_new.value(row)) {
            (true, false) => "deleted",
            (false, _) => "new",
            (true, true) if changed.value(row) => "changed",
            (true, true) => "identical",
        };
        let takes_new = if self.keeps_reference { &changed | &!&has_old } else { has_new.clone() };
        let picks = Vec::from_iter(takes_new.iter().map(usize::from).zip(0..));
        let mut added = Vec::new();
        if self.lists_changes {
            added.push(self.list(&changes, len)?);
        }
        added.push(Arc::new(StringViewArray::from_iter_values((0..len).map(flag))));
        added.extend(self.passed.iter().map(|&(side, index)| rows[side].column(index).clone()));
        Ok(Batch::interleave(&rows, &picks)?.append(added))
    }

    fn list(&self, changes: &[Change], len: usize) -> Result<ArrayRef> {
        let (mut lists, mut list) = (StringViewBuilder::with_capacity(len), String::new());
        for row in 0..len {
            list.clear();
            list.push_str("{\"changes\":[");
            let fields = self.compared.iter().zip(changes);
            for (nth, (field, change)) in fields.filter(|f| f.1.differs.value(row)).enumerate() {
                list.extend((nth > 0).then_some(','));
                field.describe(change, row, &mut list)?;
            }
            list.push_str("]}");
            lists.append_value(&list);
        }
        Ok(Arc::new(lists.finish()))
    }
}
