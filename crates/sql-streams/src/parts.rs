//! Small pieces of plans and expressions.

use arrow::array::AsArray;
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{
    CastMode, Column, Comparison, Expr, Settings, Type, cast_array, conform,
};
use penstock_sql_plan::Plan;

/// Has the columns of `first`.
pub(crate) fn union(first: Plan, second: Plan) -> Plan {
    Plan::Union { columns: first.columns(), inputs: vec![first, second] }
}

pub(crate) fn named<'a>(columns: &'a [Column], name: &str) -> Option<&'a Column> {
    let name = name.to_lowercase();
    columns.iter().find(|column| column.name.to_lowercase() == name)
}

/// Gives `columns`, each from the column of its name. What `plan` lacks is null, in structs too.
pub fn by_name(plan: Plan, columns: &[Column]) -> Plan {
    let own = plan.columns();
    let value = |column: &Column| {
        let to = column.data_type.clone();
        match named(&own, &column.name) {
            Some(found) if found.data_type == to => found.expr(),
            Some(found) if found.data_type != Type::Null => {
                Expr::call("conform", vec![found.expr()], to.clone(), move |values, len| {
                    let value = values.first().ok_or_else(|| Error::internal("no argument"))?;
                    conform(&value.array(len)?, &to)
                })
            }
            _ => Expr::null(to),
        }
    };
    plan.project(columns.iter().map(|column| (column.clone(), value(column))).collect())
}

/// False where `condition` is null.
pub(crate) fn holds(condition: Expr) -> Expr {
    condition.compare(Comparison::NullSafeEqual, Expr::boolean(true))
}

/// Passes every row on, or fails at the first for which `condition` is not true. `error` gets that
/// row's values of `shown`.
pub(crate) fn require(
    plan: Plan,
    condition: Expr,
    shown: Vec<Column>,
    settings: &Settings,
    error: impl Fn(&str) -> Error + Send + Sync + 'static,
) -> Plan {
    let arguments = std::iter::once(holds(condition)).chain(shown.iter().map(Column::expr));
    let settings = settings.clone();
    let check = Expr::call("require", arguments.collect(), Type::Boolean, move |values, len| {
        let (met, values) = values.split_first().ok_or_else(|| Error::internal("no condition"))?;
        let met = met.array(len)?;
        let Some(row) = met.as_boolean().iter().position(|own| own != Some(true)) else {
            return Ok(met);
        };
        let mut parts = Vec::new();
        for (Column { name, data_type, .. }, value) in shown.iter().zip(values) {
            let value = value.array(len)?.slice(row, 1);
            let text = cast_array(&value, data_type, &Type::String, CastMode::Try, &settings)?;
            let text = text.as_string_view().iter().flatten().next();
            parts.push(format!("{name} = {}", text.map_or("NULL".into(), quoted)));
        }
        Err(error(&parts.join(", ")))
    });
    // As a volatile call it is not moved to rows that would never have reached it.
    plan.filter(check.volatile())
}

pub(crate) fn refused<T>(what: &str, hint: &str) -> Result<T> {
    let error = Error::invalid(format!("{what} cannot run on a stream"));
    // Spark has no better name for these.
    Err(error.condition("_LEGACY_ERROR_TEMP_3102").hint(hint))
}
