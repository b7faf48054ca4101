//! What follows `FROM`: tables, streams, subqueries and joins.

use penstock_core::Result;

use super::{LEVEL, Parser};
use crate::ast::{
    AsOf, Expr, ExprKind, Join, JoinCriteria, JoinKind, Query, Relation, RelationKind, SelectItem,
};

const JOINS: [(&str, JoinKind); 13] = [
    ("JOIN", JoinKind::Inner),
    ("INNER JOIN", JoinKind::Inner),
    ("CROSS JOIN", JoinKind::Inner),
    ("LEFT JOIN", JoinKind::Left),
    ("LEFT OUTER JOIN", JoinKind::Left),
    ("RIGHT JOIN", JoinKind::Right),
    ("RIGHT OUTER JOIN", JoinKind::Right),
    ("FULL JOIN", JoinKind::Full),
    ("FULL OUTER JOIN", JoinKind::Full),
    ("SEMI JOIN", JoinKind::Semi),
    ("LEFT SEMI JOIN", JoinKind::Semi),
    ("ANTI JOIN", JoinKind::Anti),
    ("LEFT ANTI JOIN", JoinKind::Anti),
];

impl From<Query> for Relation {
    fn from(query: Query) -> Self {
        Self { position: query.position.clone(), kind: RelationKind::Query(Box::new(query)) }
    }
}

impl Parser<'_> {
    /// As in Spark, a comma binds as tightly as a `JOIN`.
    pub(super) fn source_clause(&mut self) -> Result<Relation> {
        self.nested(0, |own| {
            let mut found = own.relation()?;
            while own.eat(",") {
                found = own.join(found, JoinKind::Inner, Some(JoinCriteria::None))?;
                found = own.extensions(found)?;
            }
            own.lateral_views(found)
        })
    }

    fn relation(&mut self) -> Result<Relation> {
        self.eat("LATERAL");
        let first = self.relation_primary()?;
        self.extensions(first)
    }

    /// Any joins, pivots and unpivots that follow.
    pub(super) fn extensions(&mut self, mut found: Relation) -> Result<Relation> {
        loop {
            let criteria = self.eat("NATURAL").then_some(JoinCriteria::Natural);
            if criteria.is_some() && self.at("CROSS") {
                return Err(self.invalid("INCOMPATIBLE_JOIN_TYPES", "a NATURAL join is not CROSS"));
            }
            if self.at("ASOF JOIN") {
                return Err(self
                    .unsupported("ASOF JOIN")
                    .condition("UNSUPPORTED_FEATURE.ASOF_JOIN"));
            }
            found = if let Some(kind) = self.choose(&JOINS) {
                self.join(found, kind, criteria)?
            } else if criteria.is_some() {
                return Err(self.expected("JOIN"));
            } else if self.at("PIVOT") {
                self.pivot(found)?
            } else if self.at("UNPIVOT") {
                self.unpivot(found)?
            } else {
                return Ok(found);
            };
        }
    }

    /// From the right side on. Without `criteria`, they are read.
    fn join(
        &mut self,
        left: Relation,
        kind: JoinKind,
        criteria: Option<JoinCriteria>,
    ) -> Result<Relation> {
        let position = self.position();
        let is_lateral = self.eat("LATERAL");
        let right = self.relation_primary()?;
        if self.at("APPROX NEAREST") || self.at("EXACT NEAREST") {
            let error = self.unsupported("a join by NEAREST");
            return Err(error.hint("use a LATERAL subquery with ORDER BY and LIMIT"));
        }
        let criteria = match criteria {
            Some(criteria) => criteria,
            None if self.eat("ON") => JoinCriteria::On(self.expression()?),
            None if self.eat("USING") => JoinCriteria::Using(self.enclosed_list(Self::identifier)?),
            None => JoinCriteria::None,
        };
        if is_lateral && matches!(criteria, JoinCriteria::Natural | JoinCriteria::Using(_)) {
            let message = "a LATERAL join takes ON, and is neither NATURAL nor has USING";
            return Err(self.invalid("UNSUPPORTED_FEATURE.LATERAL_JOIN_USING", message));
        }
        if is_lateral && !matches!(kind, JoinKind::Inner | JoinKind::Left) {
            let message = "a LATERAL join is an inner, cross or left join";
            return Err(self.invalid("INVALID_LATERAL_JOIN_TYPE", message));
        }
        self.deepen(LEVEL)?;
        let join = Box::new(Join { left, right, kind, is_lateral, criteria });
        Ok(Relation { kind: RelationKind::Join(join), position })
    }

    pub(super) fn relation_primary(&mut self) -> Result<Relation> {
        let found = self.nested(1, Self::unaliased)?;
        self.decorated(found)
    }

    /// Adds the alias, and a sample or a watermark from either side of it.
    fn decorated(&mut self, found: Relation) -> Result<Relation> {
        let (early_sample, early_watermark) = (self.sample()?, self.watermark()?);
        let found = early_sample(self.aliased(found)?);
        let found = self.sample()?(found);
        let Some((time, delay)) =
            early_watermark.map_or_else(|| self.watermark(), |own| Ok(Some(own)))?
        else {
            return Ok(found);
        };
        let position = time.expr.position.clone();
        Ok(Relation {
            kind: RelationKind::Watermark { input: Box::new(found), time, delay },
            position,
        })
    }

    pub(super) fn aliased(&mut self, input: Relation) -> Result<Relation> {
        let Some(name) = self.alias()? else { return Ok(input) };
        let (position, columns) = (input.position.clone(), self.column_aliases()?);
        Ok(Relation {
            kind: RelationKind::Alias { input: Box::new(input), name, columns },
            position,
        })
    }

    fn watermark(&mut self) -> Result<Option<(Box<SelectItem>, Box<Expr>)>> {
        self.after("WATERMARK", |own| {
            let time = Box::new(own.select_item()?);
            own.expect("DELAY OF")?;
            let position = own.position();
            let (value, data_type) = own.interval()?;
            Ok((time, Box::new(Expr { kind: ExprKind::Literal(value, data_type), position })))
        })
    }

    fn unaliased(&mut self) -> Result<Relation> {
        let position = self.position();
        if self.at("(") {
            if self.is_at_query(1) {
                return self.enclosed(Self::query).map(Relation::from);
            }
            return self.nested(LEVEL, |own| own.enclosed(Self::relation));
        }
        if self.at("VALUES") && self.is_keyword(0) && !self.peek(1).ends_statement() {
            self.advance();
            return Ok(Relation {
                kind: RelationKind::Values(self.list(Self::expression)?),
                position,
            });
        }
        if self.eat("STREAM (") {
            let mut stream = self.table(true)?;
            self.expect(")")?;
            if let RelationKind::Table { options, .. } = &mut stream.kind {
                options.extend(self.after("WITH", Self::properties)?.unwrap_or_default());
            }
            return Ok(stream);
        }
        let is_streaming = self.is_at_stream() && self.eat("STREAM");
        self.table(is_streaming)
    }

    /// A table may itself be called `stream`.
    fn is_at_stream(&mut self) -> bool {
        if !self.eat("STREAM") {
            return false;
        }
        let is_table = self.peek(0).is_name() && (!self.is_at_clause() || self.peek(1).is("."));
        self.next -= 1;
        is_table
    }

    /// Or a table function.
    fn table(&mut self, is_streaming: bool) -> Result<Relation> {
        if !self.peek(0).is_name() {
            return Err(self.expected("a table"));
        }
        let (position, name) = (self.position(), self.name()?);
        let kind = if self.eat("( )") {
            RelationKind::Function { name, arguments: Vec::new(), is_streaming }
        } else if self.at("(") {
            RelationKind::Function {
                name,
                arguments: self.enclosed_list(Self::argument)?,
                is_streaming,
            }
        } else {
            let as_of = self.as_of()?.map(Box::new);
            let options = self.after("WITH", Self::properties)?.unwrap_or_default();
            RelationKind::Table { name, is_streaming, options, as_of }
        };
        Ok(Relation { kind, position })
    }

    fn as_of(&mut self) -> Result<Option<AsOf>> {
        if self.at("FOR") && self.peek(2).is("AS") {
            self.advance();
        }
        if self.eat_any(&["VERSION AS OF", "SYSTEM_VERSION AS OF"]) {
            let version = if self.is_at_string() {
                self.string()?
            } else {
                self.plain_number::<u64>()?.to_string()
            };
            return Ok(Some(AsOf::Version(version)));
        }
        if self.eat_any(&["TIMESTAMP AS OF", "SYSTEM_TIME AS OF"]) {
            return Ok(Some(AsOf::Timestamp(self.value()?)));
        }
        Ok(None)
    }
}
