use arrow::array::{ArrayRef, UInt32Array};
use hashbrown::HashMap;
use penstock_core::{Batch, Error, Failures, Kernel, Output, Result, Task};
use penstock_hop_pipeline::{Column, Links, PlanContext, Step, Transform};
use penstock_hop_values::text::equals_ignore_case;
use penstock_hop_values::{
    Converter, Field, KeyEncoder, Rules, Value, ValueType, is_null, strings,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::keys::key_bytes;

/// Sends each row to the transforms that are listed for the value of one of its fields.
///
/// # Differences from Hop
///
/// Rows for a target whose hop is disabled are dropped, as in a filter. Hop fails.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SwitchCase {
    /// The field to look at.
    #[serde(rename = "fieldname")]
    #[schemars(extend("inject" = "FIELD_NAME"))]
    field: String,
    /// Takes the first case whose value is part of the text.
    #[schemars(extend("inject" = "CONTAINS"))]
    use_contains: bool,
    /// The type in which values are matched.
    #[schemars(extend("inject" = "VALUE_TYPE"))]
    case_value_type: ValueType,
    /// The mask of the cases' values.
    #[schemars(extend("inject" = "VALUE_FORMAT"))]
    case_value_format: String,
    /// Their decimal symbol.
    #[schemars(extend("inject" = "VALUE_DECIMAL"))]
    case_value_decimal: String,
    /// Their grouping symbol.
    #[schemars(extend("inject" = "VALUE_GROUP"))]
    case_value_group: String,
    /// The transform for rows that match no case. Without one they are dropped.
    #[serde(rename = "default_target_transform", alias = "default_target_step")]
    #[schemars(extend("inject" = "DEFAULT_TARGET_TRANSFORM_NAME"))]
    default_target: String,
    /// The cases.
    #[serde(rename = "cases/case")]
    cases: Vec<Case>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Case {
    /// The value to match. Empty matches null.
    #[schemars(extend("inject" = "SWITCH_CASE_TARGET.CASE_VALUE"))]
    value: String,
    /// The transform that gets the row.
    #[serde(rename = "target_transform", alias = "target_step")]
    #[schemars(extend("inject" = "SWITCH_CASE_TARGET.CASE_TARGET_TRANSFORM_NAME"))]
    target: String,
}

impl Transform for SwitchCase {
    fn links(&self) -> Links {
        Links::targets(self.targets())
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.field.is_empty() {
            return Err(Error::invalid("no field is chosen to switch on"));
        }
        let field = Field::new(&self.field, self.case_value_type.or(ValueType::String))
            .with_mask(&self.case_value_format)
            .with_symbols(&self.case_value_decimal, &self.case_value_group, "");
        if self.use_contains && field.kind != ValueType::String {
            let message = format!("only text can be searched, and the case type is {}", field.kind);
            return Err(Error::on_first_row(message).hint("make the case type String"));
        }
        let targets = self.targets();
        let mut switch = Switch {
            column: cx.main().column(&self.field)?.as_field(cx.rules(), &field)?,
            rules: cx.rules().clone(),
            encoder: KeyEncoder::exact(&field),
            target_count: targets.len(),
            routes: HashMap::new(),
            parts: self.use_contains.then(Vec::new),
            null_route: Vec::new(),
        };
        let parser = Converter::new(cx.rules(), &field.retyped(ValueType::String), &field)?;
        for case in &self.cases {
            case.check_hop(cx)?;
            let target = targets.iter().position(|name| equals_ignore_case(name, &case.target));
            let value = parser.convert_value(&case.value.as_str().into()).map_err(|error| {
                Error::on_first_row(format!("cannot read a case: {}", error.message))
            })?;
            let value = if case.value.is_empty() { Value::Null } else { value };
            switch.add_route(&value, target.unwrap_or(DEFAULT_TARGET))?;
        }
        Ok(Step::new(cx.input().clone(), Task::kernel(switch)))
    }
}

const DEFAULT_TARGET: usize = 0;

impl SwitchCase {
    /// Each one once, with the default first.
    fn targets(&self) -> Vec<&str> {
        let mut targets = vec![self.default_target.as_str()];
        for case in &self.cases {
            if !targets.iter().any(|known| equals_ignore_case(known, &case.target)) {
                targets.push(&case.target);
            }
        }
        targets
    }
}

impl Case {
    fn check_hop(&self, cx: &PlanContext) -> Result<()> {
        let Self { value, target } = self;
        let mut hops = cx.execution().file.hops.iter();
        if hops.any(|hop| {
            equals_ignore_case(&hop.from, cx.name()) && equals_ignore_case(&hop.to, target)
        }) {
            return Ok(());
        }
        Err(Error::on_first_row(format!(
            "no hop leads to {target:?}, the target of the case {value:?}"
        )))
    }
}

struct Switch {
    column: Column,
    rules: Rules,
    encoder: KeyEncoder,
    target_count: usize,
    /// The targets for each value's key.
    routes: HashMap<Vec<u8>, Vec<usize>>,
    /// If the text is searched: what to look for, in order, with its key.
    parts: Option<Vec<(String, Vec<u8>)>>,
    null_route: Vec<usize>,
}

impl Switch {
    fn add_route(&mut self, value: &Value, target: usize) -> Result<()> {
        let route = if value.is_null() {
            &mut self.null_route
        } else {
            let key = self.encoder.encode(&value.repeat(self.column.field().kind, 1)?)?;
            let key = key_bytes(&[key], 1)?.value(0).to_vec();
            if let Some((parts, part)) = self.parts.as_mut().zip(value.as_str()) {
                parts.push((part.to_owned(), key.clone()));
            }
            self.routes.entry(key).or_default()
        };
        if !route.contains(&target) {
            route.push(target);
        }
        Ok(())
    }

    /// The route of each row, or `None` for the default. It has no meaning for a null.
    fn routes_of(&self, values: &ArrayRef) -> Result<Vec<Option<&Vec<usize>>>> {
        let Some(parts) = &self.parts else {
            let keys = key_bytes(&[self.encoder.encode(values)?], values.len())?;
            return Ok(keys.iter().map(|key| self.routes.get(key?)).collect());
        };
        let first_part = |text: &str| parts.iter().find(|(part, _)| text.contains(part));
        Ok(strings(values)?.iter().map(|text| self.routes.get(&first_part(text?)?.1)).collect())
    }
}

impl Kernel for Switch {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut failures = Failures::new();
        let values = self.column.try_values(&batch, &mut failures)?;
        failures.check(&batch)?;
        out.reject(&batch, failures)?;

        let nulls = is_null(&self.rules, self.column.field(), &values)?;
        let null_route = Some(&self.null_route).filter(|route| !route.is_empty());
        let mut rows = vec![Vec::new(); self.target_count];
        for (row, route) in self.routes_of(&values)?.into_iter().enumerate() {
            let route = if nulls.value(row) { null_route } else { route };
            for &target in route.map_or(&[DEFAULT_TARGET][..], Vec::as_slice) {
                rows[target].push(row as u32);
            }
        }
        let mut shares = rows.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty());
        shares
            .try_for_each(|(target, rows)| out.send(target, batch.take(&UInt32Array::from(rows))?))
    }
}
