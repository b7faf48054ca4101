//! Calls of scalar, aggregate, window and generator functions.

use penstock_core::{Error, Result, closest};
use penstock_spark_values::{
    AggregateCall, Argument, Arguments, Binder, Column, Expr, ExprKind, Lambda, LambdaBinder, Type,
    operators,
};
use penstock_sql_plan::{Measure, Plan, WindowedFunction};
use penstock_sql_syntax::ast::{self, ExprKind as Kind};

use super::{Clause, Grouped, Inside, Resolver};
use crate::context::{links, mistake};
use crate::scope::{Scope, Visibility, is_same_name};

/// The names of all of Spark's functions.
const SPARK_FUNCTIONS: &str = include_str!("spark_functions.txt");

pub struct Generator {
    pub array: Expr,
    pub is_outer: bool,
    pub columns: Vec<Column>,
}

impl Generator {
    /// Without any `aliases`, the columns keep their names.
    pub fn renamed(mut self, aliases: &[String]) -> Result<Self> {
        if !aliases.is_empty() && aliases.len() != self.columns.len() {
            let (given, names) = (self.columns.len(), aliases.len());
            let message = format!("the generator gives {given} columns, but has {names} aliases");
            return Err(mistake("UDTF_ALIAS_NUMBER_MISMATCH", message));
        }
        for (column, alias) in self.columns.iter_mut().zip(aliases) {
            column.name = alias.as_str().into();
        }
        Ok(self)
    }

    pub fn over(self, input: Plan) -> Plan {
        let Self { array, is_outer, columns } = self;
        Plan::Generate { input: Box::new(input), array, is_outer, columns }
    }
}

/// In lower case, and without the schema that the built-in functions are in.
pub fn function_name(name: &ast::Name) -> String {
    let whole = name.parts.join(".").to_lowercase();
    let within = whole.strip_prefix("system.").unwrap_or(&whole);
    within.strip_prefix("builtin.").unwrap_or(&whole).to_owned()
}

impl Resolver<'_> {
    pub(super) fn call(&mut self, call: &ast::Call) -> Result<Expr> {
        let name = function_name(&call.name);
        let binder = self.cx.functions.get(&name);
        match (binder, &call.over) {
            (Some(Binder::Aggregate(bind)), None) => self.aggregate(&name, call, bind),
            (Some(Binder::Aggregate(bind)), Some(over)) => self.window(&name, call, over, |own| {
                own.measure(&name, call, bind).map(WindowedFunction::Aggregate)
            }),
            (Some(Binder::Window(bind)), Some(over)) => self.window(&name, call, over, |own| {
                own.bind(&name, call, bind).map(WindowedFunction::Window)
            }),
            (Some(Binder::Scalar(bind)), None) => {
                refuse_modifiers(&name, call)?;
                self.bind(&name, call, bind)
            }
            (Some(binder), _) => Err(self.misplaced(&name, binder)),
            (None, _) => self.special_form(&name, call),
        }
    }

    /// The functions that need more than their arguments.
    fn special_form(&mut self, name: &str, call: &ast::Call) -> Result<Expr> {
        let arguments = Vec::from_iter(call.arguments.iter().map(|own| &own.value));
        let resolved = match name {
            "grouping" | "grouping_id" => {
                let keys = self.inside(Inside::Aggregate, |own| own.exprs(arguments))?;
                self.grouping(name, keys)
            }
            "window" | "session_window" => self.time_window(name, call),
            "window_time" => self.window_time(call),
            "input_file_name" if arguments.is_empty() => self.file_name(),
            "monotonically_increasing_id" if arguments.is_empty() => self.row_id(),
            _ => Err(unknown_function(name)),
        }?;
        refuse_modifiers(name, call)?;
        Ok(resolved)
    }

    fn misplaced(&self, name: &str, binder: Binder) -> Error {
        match binder {
            Binder::Window(_) => {
                mistake("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", format!("{name} needs OVER (...)"))
            }
            Binder::Generator(..) => {
                let condition = match self.clause {
                    Clause::Select => "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
                    _ => "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT",
                };
                mistake(condition, format!("{name} gives rows, so it cannot be part of a value"))
                    .hint("select it on its own, or move it to a LATERAL VIEW")
            }
            _ => mistake("UNSUPPORTED_EXPR_FOR_WINDOW", format!("{name} cannot have a window")),
        }
    }

    fn file_name(&self) -> Result<Expr> {
        let mut found =
            self.scope.named("_metadata").filter(|it| it.visibility == Visibility::Named);
        match (found.next(), found.next()) {
            (Some(only), None) => {
                operators::field(only.column.expr(), "file_path", self.cx.settings)
            }
            _ => {
                Err(Error::unsupported("input_file_name, other than directly on one set of files"))
            }
        }
    }

    pub(super) fn grouping(&mut self, name: &str, keys: Vec<Expr>) -> Result<Expr> {
        if !matches!(
            self.clause,
            Clause::Select | Clause::Having | Clause::Qualify | Clause::OrderBy
        ) {
            let message = format!("{name} cannot stand in {}", self.clause.name());
            return Err(mistake("UNSUPPORTED_GROUPING_EXPRESSION", message));
        }
        let (grouped, data_type) = match (name, &keys[..]) {
            ("grouping", [only]) => (Grouped::Key(only.clone()), Type::Byte),
            ("grouping", _) => return Err(mistake("WRONG_NUM_ARGS", "grouping takes 1 argument")),
            _ => (Grouped::Id(keys), Type::Long),
        };
        if let Some((known, _)) = self.pending.groupings.iter().find(|own| own.1 == grouped) {
            return Ok(known.expr());
        }
        let column = Column::new(name, data_type);
        self.pending.groupings.push((column.clone(), grouped));
        Ok(column.expr())
    }

    fn aggregate(&mut self, name: &str, call: &ast::Call, bind: BindAggregate) -> Result<Expr> {
        if self.inside == Inside::Aggregate {
            let message = format!("the aggregate {name} cannot be an argument of another");
            return Err(mistake("NESTED_AGGREGATE_FUNCTION", message)
                .hint("compute the inner one in a subquery"));
        }
        // The parameters of lambdas around the aggregate have no value within it.
        let lambdas = std::mem::take(&mut self.lambdas);
        let measure = self.inside(Inside::Aggregate, |own| own.measure(name, call, bind));
        self.lambdas = lambdas;
        let measure = measure?;
        let operands = || measure.call.arguments.iter().chain(&measure.filter);
        if operands().any(Expr::is_volatile) {
            let message = format!("the arguments of {name} must not depend on chance");
            return Err(mistake("AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION", message)
                .hint("compute them in a subquery"));
        }
        let read = Vec::from_iter(operands().flat_map(Expr::columns));
        let outer = || links(self.cx.outer).flat_map(Scope::attributes);
        if !read.is_empty() && read.iter().all(|id| outer().any(|own| own.column.id == *id)) {
            return Err(Error::unsupported("an aggregate of an outer query within its subquery")
                .hint("compute it in a CTE"));
        }
        self.admit_aggregate(name)?;
        Ok(self.pending.add_measure(measure))
    }

    fn admit_aggregate(&self, name: &str) -> Result<()> {
        let message = format!("the aggregate {name} cannot stand in {}", self.clause.name());
        Err(match (self.clause, &self.keys) {
            (Clause::Select | Clause::Having | Clause::Pivot, _)
            | (Clause::Qualify | Clause::OrderBy, Some(_)) => return Ok(()),
            (Clause::Where, _) => {
                mistake("INVALID_WHERE_CONDITION", message).hint("test it in HAVING")
            }
            (Clause::GroupBy, _) => mistake("GROUP_BY_AGGREGATE", message),
            (Clause::Qualify, _) => mistake("QUALIFY_AGGREGATE_NOT_ALLOWED", message),
            _ => mistake("UNSUPPORTED_EXPR_FOR_OPERATOR", message),
        })
    }

    fn measure(&mut self, name: &str, call: &ast::Call, bind: BindAggregate) -> Result<Measure> {
        let mut bound = self.bind(name, call, bind)?;
        let arguments = bound.arguments.into_iter();
        bound.arguments = arguments.map(|own| own.at(&call.name.position)).collect();
        let filter = call.filter.as_ref().map(|filter| self.expr(filter)).transpose()?;
        let filter = filter.map(|filter| {
            let is_text = filter.data_type == Type::String;
            let filter = operators::condition(filter, "FILTER", self.cx.settings).ok();
            filter.filter(|_| !is_text).ok_or_else(|| {
                mistake("INVALID_AGGREGATE_FILTER.NOT_BOOLEAN", "FILTER needs a boolean")
            })
        });
        Ok(Measure { call: bound, is_distinct: call.is_distinct, filter: filter.transpose()? })
    }

    /// The call as a generator, if it is one.
    pub fn generator(&mut self, call: &ast::Call) -> Result<Option<Generator>> {
        let name = function_name(&call.name);
        let Some(Binder::Generator(bind, is_outer)) = self.cx.functions.get(&name) else {
            return Ok(None);
        };
        let position = &call.name.position;
        let array = refuse_modifiers(&name, call).and_then(|()| self.bind(&name, call, bind));
        let array = array.map_err(|error| error.at(position.clone()))?.at(position);
        let Type::Array(element) = &array.data_type else {
            return Err(Error::internal(format!("{name} gives no array")));
        };
        let Type::Struct(fields) = &**element else {
            return Err(Error::internal(format!("{name} gives no structs")));
        };
        if fields.is_empty() {
            return Err(Error::unsupported("a generator without columns").at(position.clone()));
        }
        let columns =
            fields.iter().map(|own| Column::new(own.name.as_str(), own.data_type.clone()));
        Ok(Some(Generator { columns: columns.collect(), array, is_outer }))
    }

    fn bind<T>(
        &mut self,
        name: &str,
        call: &ast::Call,
        bind: fn(Arguments<'_>) -> Result<T>,
    ) -> Result<T> {
        let (mut all, mut lambdas) = (Vec::new(), Vec::new());
        for argument in &call.arguments {
            let named = argument.name.as_ref().map(|name| name.to_lowercase());
            let plain = |expr: Expr| Argument { name: named.clone(), ..Argument::from(expr) };
            match &argument.value.kind {
                Kind::Lambda { parameters, body } => {
                    lambdas.push((all.len(), &parameters[..], &**body));
                    let lambda_parameters = Some(parameters.len());
                    all.push(Argument { lambda_parameters, ..plain(Expr::null(Type::Null)) });
                }
                _ if counts_rows(name, call) => all.push(plain(Expr::int(1))),
                Kind::Star { qualifier, .. }
                    if name == "count" && !call.is_distinct && !qualifier.is_empty() =>
                {
                    let condition = "INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT";
                    return Err(mistake(condition, "count cannot take the * of one table")
                        .hint("write count(*), or name a column"));
                }
                _ => {
                    let labelled = self.labelled(&argument.value)?.into_iter();
                    all.extend(labelled.map(|(label, expr)| Argument { label, ..plain(expr) }));
                }
            }
        }
        let mut within_group = Vec::new();
        for item in &call.within_group {
            let key = self.sort_key(item)?;
            within_group.push((key.expr, key.descending, key.nulls_first));
        }
        let (settings, ignore_nulls) = (self.cx.settings, call.ignore_nulls);
        let mut binder = Lambdas { resolver: self, lambdas };
        bind(Arguments {
            name,
            all,
            settings,
            ignore_nulls,
            within_group,
            lambdas: Some(&mut binder),
        })
    }
}

type BindAggregate = fn(Arguments<'_>) -> Result<AggregateCall>;

pub fn unknown_function(name: &str) -> Error {
    let known = || SPARK_FUNCTIONS.split_whitespace();
    if known().any(|own| own == name) {
        return Error::unsupported(format!("the function {name}"));
    }
    let error = mistake("UNRESOLVED_ROUTINE", format!("there is no function {name}"));
    match closest(name, known()) {
        Some(meant) => error.hint(format!("did you mean {meant}?")),
        None => error,
    }
}

/// `count(*)`
pub fn counts_rows(name: &str, call: &ast::Call) -> bool {
    let is_bare_star = |only: &ast::Argument| match &only.value.kind {
        Kind::Star { qualifier, except } => qualifier.is_empty() && except.is_empty(),
        _ => false,
    };
    name == "count"
        && !call.is_distinct
        && matches!(&call.arguments[..], [only] if is_bare_star(only))
}

fn refuse_modifiers(name: &str, call: &ast::Call) -> Result<()> {
    let modifiers = [
        (call.is_distinct, "DISTINCT"),
        (call.filter.is_some(), "FILTER"),
        (call.ignore_nulls.is_some(), "IGNORE NULLS"),
        (!call.within_group.is_empty(), "WITHIN GROUP"),
        (call.over.is_some(), "OVER"),
    ];
    match modifiers.iter().find(|own| own.0) {
        Some((_, modifier)) => Err(mistake(
            "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
            format!("{name} takes no {modifier}"),
        )),
        None => Ok(()),
    }
}

struct Lambdas<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    /// The index among the arguments, the parameters and the body of each.
    lambdas: Vec<(usize, &'r [String], &'r ast::Expr)>,
}

impl LambdaBinder for Lambdas<'_, '_> {
    fn bind(&mut self, index: usize, types: &[Type]) -> Result<Expr> {
        let found = self.lambdas.iter().find(|own| own.0 == index);
        let &(_, names, body) = found.ok_or_else(|| Error::internal("an argument is no lambda"))?;
        if (1..names.len()).any(|at| names[..at].iter().any(|own| is_same_name(own, &names[at]))) {
            let message = "two parameters of a lambda have the same name";
            return Err(mistake("INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES", message));
        }
        let parameters = names.iter().zip(types);
        let parameters =
            Vec::from_iter(parameters.map(|(name, of)| Column::new(&**name, of.clone())));
        self.resolver.lambdas.push(Scope::new(&parameters, &[]));
        let body = self.resolver.expr(body);
        self.resolver.lambdas.pop();
        let body = Box::new(body?);
        let data_type = body.data_type.clone();
        Ok(Expr { kind: ExprKind::Lambda(Lambda { parameters, body }), data_type })
    }
}
