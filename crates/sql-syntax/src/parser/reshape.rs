//! What changes the rows of one relation: lateral views, pivots, unpivots and samples.

use penstock_core::Result;

use super::{LEVEL, Parser};
use crate::ast::{LateralView, Pivot, Relation, RelationKind, SampleSize, Unpivot};

impl Parser<'_> {
    pub(super) fn lateral_views(&mut self, mut input: Relation) -> Result<Relation> {
        while self.eat("LATERAL VIEW") {
            self.deepen(LEVEL)?;
            let is_outer = self.eat("OUTER");
            let (position, name) = (self.position(), self.name()?);
            let generator = *self.call(name)?;
            // Spark takes the AS of `explode(a) AS b` for the name of the view.
            let alias = self.identifier()?;
            let has_columns = self.eat("AS") || self.peek(0).is_name() && !self.is_at_clause();
            let columns = if has_columns { self.list(Self::identifier)? } else { Vec::new() };
            let view = Box::new(LateralView { input, is_outer, generator, alias, columns });
            input = Relation { kind: RelationKind::LateralView(view), position };
        }
        Ok(input)
    }

    pub(super) fn pivot(&mut self, input: Relation) -> Result<Relation> {
        let position = self.position();
        self.deepen(LEVEL)?;
        self.expect("PIVOT (")?;
        let aggregates = self.list(Self::select_item)?;
        self.expect("FOR")?;
        let columns = self.one_or_enclosed(Self::name)?;
        self.expect("IN")?;
        let values = self.enclosed_list(Self::select_item)?;
        self.expect(")")?;
        let pivot = Box::new(Pivot { input, aggregates, columns, values });
        self.aliased(Relation { kind: RelationKind::Pivot(pivot), position })
    }

    pub(super) fn unpivot(&mut self, input: Relation) -> Result<Relation> {
        let position = self.position();
        self.deepen(LEVEL)?;
        self.expect("UNPIVOT")?;
        let includes_nulls =
            self.choose(&[("INCLUDE NULLS", true), ("EXCLUDE NULLS", false)]) == Some(true);
        self.expect("(")?;
        let value_columns = self.one_or_enclosed(Self::identifier)?;
        self.expect("FOR")?;
        let name_column = self.identifier()?;
        self.expect("IN")?;
        let sets =
            self.enclosed_list(|own| Ok((own.one_or_enclosed(Self::name)?, own.alias()?)))?;
        self.expect(")")?;
        let unpivot = Box::new(Unpivot { input, includes_nulls, value_columns, name_column, sets });
        self.aliased(Relation { kind: RelationKind::Unpivot(unpivot), position })
    }

    /// Reads a `TABLESAMPLE`, if it is there, and gives what puts it around a relation.
    pub(super) fn sample(&mut self) -> Result<impl FnOnce(Relation) -> Relation + use<>> {
        let position = self.position();
        if self.at("TABLESAMPLE SYSTEM") {
            return Err(self.unsupported("TABLESAMPLE SYSTEM"));
        }
        let size = self.after("TABLESAMPLE", |own| own.enclosed(Self::sample_size))?;
        let seed = match size {
            Some(_) => self.after("REPEATABLE", |own| own.enclosed(Self::plain_number))?,
            None => None,
        };
        Ok(move |input| match size {
            Some(size) => {
                let (input, size) = (Box::new(input), Box::new(size));
                Relation { kind: RelationKind::Sample { input, size, seed }, position }
            }
            None => input,
        })
    }

    fn sample_size(&mut self) -> Result<SampleSize> {
        let fraction = if self.eat("BUCKET") {
            let part: f64 = self.plain_number()?;
            self.expect("OUT OF")?;
            part / self.plain_number::<f64>()?
        } else if self.peek(1).is("PERCENT") {
            let percent: f64 = self.plain_number()?;
            self.advance();
            percent / 100.0
        } else {
            let rows = self.expression()?;
            return self.expect("ROWS").map(|()| SampleSize::Rows(rows));
        };
        if !(0.0..=1.0).contains(&fraction) {
            return Err(self.invalid("PARSE_SYNTAX_ERROR", "a sample is from 0 to 100 percent"));
        }
        Ok(SampleSize::Fraction(fraction))
    }
}
