//! Shapes the rows on an error hop, and reads its limits.

use penstock_core::{ERROR_PORT, ErrorLimit, Port, Task};
use penstock_hop_model::ErrorHandling;
use penstock_hop_values::{Field, Schema, ValueType};

use super::{Outputs, Planner, Site};

const DEFAULT_NAMES: [&str; 4] = ["error_row", "error_description", "", "error_code"];

impl Planner<'_> {
    /// The rejected rows, followed by those of the four error fields that have a name.
    pub(super) fn error_rows(
        &mut self,
        site: &Site,
        outputs: &Outputs,
        handling: &ErrorHandling,
    ) -> (Port, Schema) {
        let number = |text: &str| site.variables.resolve(text).trim().parse().unwrap_or(0);
        let limit = ErrorLimit {
            rows: number(&handling.max_errors),
            percent: number(&handling.max_percent),
            after_rows: number(&handling.min_rows),
        };
        let has_limit = limit.rows > 0 || limit.percent > 0;
        self.dataflow.nodes[outputs.node].error_limit = has_limit.then_some(limit);

        let ErrorHandling { count_field, description_field, fields_field, code_field, .. } =
            handling;
        let mut names = [count_field, description_field, fields_field, code_field]
            .map(|name| site.variables.resolve(name));
        if names.iter().all(String::is_empty) {
            names = DEFAULT_NAMES.map(str::to_owned);
        }
        let mut schema = outputs.rejects.clone();
        let width = schema.len();
        let mut from_end = Vec::new();
        for (index, name) in names.into_iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            from_end.push(DEFAULT_NAMES.len() - index);
            schema.push(match index {
                0 => Field { length: 3, ..Field::new(name, ValueType::Integer) },
                _ => Field::new(name, ValueType::String),
            });
        }
        // Counted from the end, as a preparation may have added columns to the rejected rows.
        let task = Task::map(move |batch, out| {
            let errors = from_end.iter().map(|back| batch.columns().len() - back);
            out.emit(batch.project(&Vec::from_iter((0..width).chain(errors))))
        });
        let rejected = Port { node: outputs.node, index: ERROR_PORT };
        (Port::main(self.assist(site, "error rows", task, vec![rejected])), schema)
    }
}
