//! `AUTO CDC`, or `APPLY CHANGES`.

use penstock_core::Result;

use super::Parser;
use crate::ast::{Cdc, ColumnChoice, CreateFlow, FlowBody};

impl Parser<'_> {
    pub(super) fn cdc_flow(&mut self) -> Result<CreateFlow> {
        if !self.eat_any(&["AUTO CDC", "APPLY CHANGES"]) {
            return Err(self.expected("INSERT INTO or AUTO CDC INTO"));
        }
        let is_once = self.eat("ONCE");
        self.expect("INTO")?;
        let target = self.name()?;
        Ok(CreateFlow {
            name: None,
            comment: None,
            target,
            is_once,
            body: FlowBody::Cdc(self.cdc()?),
        })
    }

    /// The clauses after `KEYS` may come in any order.
    pub(super) fn cdc(&mut self) -> Result<Box<Cdc>> {
        let (first, position) = (self.next, self.position());
        self.expect("FROM")?;
        let source = self.relation_primary()?;
        self.expect("KEYS")?;
        let keys = self.enclosed_list(Self::name)?;
        let (mut delete_when, mut truncate_when, mut sequence_by) = (None, None, None);
        let (mut columns, mut scd_type, mut track_history) = (None, None, None);
        let mut ignores_null_updates = false;
        loop {
            if self.eat("IGNORE NULL UPDATES") {
                if self.at("ON") {
                    return Err(self.unsupported("IGNORE NULL UPDATES ON some columns"));
                }
                ignores_null_updates = true;
            } else if !(self.once("APPLY AS DELETE WHEN", &mut delete_when, Self::expression)?
                || self.once("APPLY AS TRUNCATE WHEN", &mut truncate_when, Self::expression)?
                || self.once("SEQUENCE BY", &mut sequence_by, Self::expression)?
                || self.once("COLUMNS", &mut columns, Self::column_choice)?
                || self.once("STORED AS", &mut scd_type, Self::scd_type)?
                || self.once("TRACK HISTORY ON", &mut track_history, Self::column_choice)?)
            {
                break;
            }
        }
        Ok(Box::new(Cdc {
            source,
            keys,
            ignores_null_updates,
            delete_when,
            truncate_when,
            sequence_by: sequence_by.ok_or_else(|| self.expected("SEQUENCE BY"))?,
            columns: columns.unwrap_or(ColumnChoice::Except(Vec::new())),
            scd_type: scd_type.unwrap_or(1),
            track_history,
            text: self.text_from(first).into(),
            position,
        }))
    }

    fn scd_type(&mut self) -> Result<u8> {
        self.expect("SCD TYPE")?;
        self.choose(&[("1", 1), ("2", 2)]).ok_or_else(|| self.expected("1 or 2"))
    }

    fn column_choice(&mut self) -> Result<ColumnChoice> {
        if !self.eat("*") {
            return self.column_list().map(ColumnChoice::Only);
        }
        Ok(ColumnChoice::Except(self.after("EXCEPT", Self::column_list)?.unwrap_or_default()))
    }
}
