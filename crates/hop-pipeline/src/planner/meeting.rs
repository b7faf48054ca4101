//! Sorts the hops into a transform by input, and fits streams that meet to one layout.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, new_null_array};
use arrow::datatypes::DataType;
use penstock_core::{Batch, Error, Failures, Port, Result, Task, unused_column};
use penstock_hop_values::{Converter, Field, Schema};

use super::{Arrival, Feed, Planner, Site};
use crate::Demand;
use crate::pipeline::same_name;

impl Planner<'_> {
    /// The main input, and then the side inputs.
    pub(super) fn feeds_of(&mut self, site: &Site) -> Vec<Feed> {
        let pipeline = self.pipeline;
        let mut arrivals = std::mem::take(&mut self.arrivals[site.member][site.lane.copy]);
        arrivals.sort_by_key(|arrival| arrival.hop);
        let sender = |arrival: &Arrival| pipeline.hops[arrival.hop].0;
        let name_of = |arrival: &Arrival| pipeline.entry(sender(arrival)).name.as_str();
        self.guessed[site.member] |= arrivals.iter().any(|arrival| self.guessed[sender(arrival)]);

        let links = &pipeline.members[site.member].links;
        let is_replaced = self.replacements[site.member].is_some();
        let is_side = |arrival: &Arrival| {
            let named = links.sides.iter().any(|side| same_name(side, name_of(arrival)));
            !is_replaced && (named || links.all_inputs_are_sides)
        };
        let mut inputs = vec![("", Vec::from_iter(arrivals.iter().filter(|a| !is_side(a))))];
        if !is_replaced && links.all_inputs_are_sides {
            inputs.extend(arrivals.iter().map(|arrival| (name_of(arrival), vec![arrival])));
        } else if !is_replaced {
            let from = |side| arrivals.iter().filter(|a| same_name(side, name_of(a))).collect();
            inputs.extend(links.sides.iter().map(|side| (side.as_str(), from(side))));
        }
        let mut feed = |(name, arrivals): (&str, Vec<&Arrival>)| {
            let schema = common_layout(&arrivals);
            let from = arrivals.iter().map(|a| self.fit(site, a, name_of(a), &schema)).collect();
            Feed { name: name.to_owned(), schema, from }
        };
        inputs.into_iter().map(&mut feed).collect()
    }

    /// Hop matches streams that meet by position, and trips over another type only when it is used.
    fn fit(&mut self, site: &Site, arrival: &Arrival, sender: &str, layout: &Schema) -> Port {
        let mut fittings = Vec::new();
        for (index, wanted) in layout.iter().enumerate() {
            let given = arrival.schema.get(index);
            if let Some(given) = given.filter(|given| given.id != wanted.id) {
                self.usage.meet(wanted, given);
            }
            let fitting = self.fitting(sender, index, given, wanted).unwrap_or_else(Fitting::Clash);
            if let (Fitting::Clash(error), false) = (&fitting, self.guessed[site.member]) {
                self.note(&site.owner, Error::warning(&error.message));
            }
            fittings.push((fitting, wanted.data_type(), self.usage.demand(wanted)));
        }
        let (given, wanted) = (arrival.schema.len(), layout.len());
        if given == wanted && fittings.iter().all(|(fitting, ..)| matches!(fitting, Fitting::Keep))
        {
            return arrival.port;
        }
        if given != wanted && !self.guessed[site.member] {
            let message = format!("{sender:?} sends {given} fields, and the first input {wanted}");
            let hint = "streams that meet are matched by position; give them the same fields";
            self.note(&site.owner, Error::warning(message).hint(hint));
        }
        let task = Task::map(move |batch, out| {
            let columns = fittings.iter().enumerate().map(|(i, column)| fitted(&batch, i, column));
            out.emit(batch.with_columns(columns.collect::<Result<_>>()?))
        });
        Port::main(self.assist(site, "fit layout", task, vec![arrival.port]))
    }

    fn fitting(
        &self,
        sender: &str,
        index: usize,
        given: Option<&Field>,
        wanted: &Field,
    ) -> Result<Fitting> {
        let Some(given) = given else { return Ok(Fitting::Absent) };
        if given.kind != wanted.kind {
            let (number, name, kind) = (index + 1, &given.name, given.kind);
            let first = format!("{:?} of type {}", wanted.name, wanted.kind);
            let message = format!(
                "field {number} from {sender:?} is {name:?} of type {kind}, \
                 but in the first input it is {first}"
            );
            let hint = "streams that meet are matched by position; give them the same types";
            return Err(Error::bad_value(message).hint(hint));
        }
        Ok(match given.lazy.is_some() && wanted.lazy.is_none() {
            true => {
                Fitting::Parse(Converter::new(&self.execution.rules, given, &given.eager())?.into())
            }
            false => Fitting::Keep,
        })
    }
}

/// The first stream's fields. One stays lazy only if it is parsed alike in every stream.
fn common_layout(arrivals: &[&Arrival]) -> Schema {
    let Some((first, others)) = arrivals.split_first() else { return Schema::default() };
    if others.is_empty() {
        return first.schema.clone();
    }
    let common = |(index, field): (usize, &Field)| {
        let is_same =
            |own: &Field| own.id == field.id && own.lazy.is_some() == field.lazy.is_some();
        let is_alike = |other: &&Arrival| other.schema.get(index).is_some_and(is_same);
        if others.iter().all(is_alike) { field.clone() } else { field.eager() }
    };
    first.schema.iter().enumerate().map(common).collect()
}

enum Fitting {
    Keep,
    Absent,
    Parse(Arc<Converter>),
    Clash(Error),
}

fn fitted(batch: &Batch, index: usize, column: &(Fitting, DataType, Demand)) -> Result<ArrayRef> {
    let (fitting, data_type, demand) = column;
    let values = batch.columns().get(index);
    match (fitting, values.filter(|values| values.logical_null_count() < batch.len())) {
        _ if !demand.is_wanted() => Ok(unused_column(batch.len())),
        (Fitting::Absent, _) | (_, None) => Ok(new_null_array(data_type, batch.len())),
        (Fitting::Keep, Some(values)) => Ok(values.clone()),
        (Fitting::Parse(converter), Some(values)) => {
            let mut failures = Failures::new();
            let values = converter.convert(values, &mut failures)?;
            failures.check(batch).map(|()| values)
        }
        (Fitting::Clash(error), Some(_)) => Err(error.clone()),
    }
}
