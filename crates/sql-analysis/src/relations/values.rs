//! `VALUES`

use penstock_core::Result;
use penstock_spark_values::{Column, Expr};
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast;

use crate::context::{Context, mistake};
use crate::query::widened_without_text;
use crate::walk::cells;

pub fn resolve(cx: Context<'_>, written: &[ast::Expr]) -> Result<Plan> {
    let width = written.first().map_or(0, |first| cells(first).len());
    let mut rows = Vec::new();
    for row in written {
        let cells = cells(row);
        if cells.len() != width {
            let message = format!("this row has {} values, but the first has {width}", cells.len());
            return Err(mistake("INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH", message)
                .at(row.position.clone()));
        }
        rows.push(cells.into_iter().map(|own| cell(cx, own)).collect::<Result<Vec<_>>>()?);
    }
    let mut columns = Vec::new();
    for index in 0..width {
        let name = format!("col{}", index + 1);
        let common = widened_without_text(cx, rows.iter().map(|row| &row[index].data_type));
        let common = common.ok_or_else(|| {
            let message = format!("the values of {name} have no common type");
            mistake("INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE", message)
        })?;
        for row in rows.iter_mut().filter(|row| row[index].data_type != common) {
            row[index] = cx.cast(row[index].clone(), &common)?;
        }
        columns.push(Column::new(name, common));
    }
    Ok(Plan::Values { columns, rows })
}

fn cell(cx: Context<'_>, cell: &ast::Expr) -> Result<Expr> {
    let expr = cx.standalone(cell)?;
    if expr.is_volatile() || !expr.columns().is_empty() {
        let condition = "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE";
        return Err(mistake(condition, "VALUES can hold only constants")
            .hint("use SELECT ... UNION ALL SELECT ...")
            .at(cell.position.clone()));
    }
    Ok(expr)
}
