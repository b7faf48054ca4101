//! Warns about files that do not fit a transform's settings.

use std::mem::{Discriminant, discriminant};

use penstock_core::{Failures, NodeContext, Position};
use penstock_files::text::{Chunk, Dialect, Misfit, Table, doubt_total, misfit};

/// Warns of each kind of misfit once, as many files may share it.
pub struct FitCheck {
    names: Vec<String>,
    reported: Vec<Discriminant<Misfit>>,
}

/// How many fields a file's rows should have.
#[derive(Clone, Copy, PartialEq)]
pub struct Widths {
    least: usize,
    most: usize,
}

impl Widths {
    pub const ANY: Self = Self { least: 0, most: usize::MAX };

    /// Notes the rows of `chunk` that are unlike the others.
    pub fn table<'a>(self, chunk: Chunk, dialect: &'a Dialect, doubts: &mut Failures) -> Table<'a> {
        if self != Self::ANY {
            doubt_total(&chunk, dialect, doubts);
        }
        let table = Table::new(chunk, dialect);
        table.doubt_widths(self.least, self.most, doubts);
        table
    }
}

impl FitCheck {
    pub fn new(names: Vec<String>) -> Self {
        Self { names, reported: Vec::new() }
    }

    /// Looks at a delimited file's header and its first `data`.
    pub fn check(
        &mut self,
        cx: &NodeContext,
        header: Option<&[u8]>,
        data: &Chunk,
        dialect: &Dialect,
    ) -> Widths {
        let fields = self.names.len();
        if let Some(misfit) = misfit(header, data, &self.names, dialect) {
            self.report(cx, &misfit, data);
            if !matches!(
                misfit,
                Misfit::Order { .. } | Misfit::FewColumns { .. } | Misfit::NoHeader
            ) {
                return Widths::ANY;
            }
        }
        let first = || data.records.iter().find(|r| !r.is_empty()).map(|r| data.bytes(r));
        let columns = header.or_else(first).map_or(fields, |line| dialect.count_fields(line));
        let least = if header.is_some() { columns.min(fields) } else { fields };
        Widths { least, most: columns.max(fields) }
    }

    pub fn report(&mut self, cx: &NodeContext, misfit: &Misfit, data: &Chunk) {
        if !self.reported.contains(&discriminant(misfit)) {
            self.reported.push(discriminant(misfit));
            cx.warn(misfit.to_warning().in_data(Some(Position::file(data.file().clone()))));
        }
    }
}
