//! Resolved expressions. All coercions are explicit, so each node knows its type.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::array::ArrayRef;
use penstock_core::{Position, Result};

use crate::{Comparison, Datum, Field, Rows, Type, Value};

/// Unique in this process. Later ones compare greater; nothing else may depend on the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnId(u64);

/// A column of a plan, or a parameter of a lambda. The name is only a label.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub id: ColumnId,
    pub name: Arc<str>,
    pub data_type: Type,
}

impl Column {
    pub fn new(name: impl Into<Arc<str>>, data_type: Type) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { id: ColumnId(NEXT.fetch_add(1, Ordering::Relaxed)), name: name.into(), data_type }
    }

    /// Another column of the same name and type.
    pub fn fresh(&self) -> Self {
        Self::new(self.name.clone(), self.data_type.clone())
    }

    pub fn field(&self) -> Field {
        Field::new(&*self.name, self.data_type.clone())
    }

    pub fn expr(&self) -> Expr {
        Expr {
            kind: ExprKind::Column(self.id, self.name.clone()),
            data_type: self.data_type.clone(),
        }
    }
}

/// Two are equal if they give the same values, which is how `GROUP BY` finds its keys again.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub data_type: Type,
}

/// What the optimiser looks into has a kind of its own, and all else is a [`Call`].
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Column(ColumnId, Arc<str>),
    Literal(Value),
    /// Each operand sees only the rows that those before it leave undecided.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Not(Box<Expr>),
    IsNull(Box<Expr>),
    /// Both sides have one type.
    Compare(Comparison, Box<[Expr; 2]>),
    Call(Call),
    /// Only ever an argument of a call. Its type is that of its body.
    Lambda(Lambda),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lambda {
    pub parameters: Vec<Column>,
    pub body: Box<Expr>,
}

/// Computes a call. It is handed the arguments unevaluated, so that it can pick their rows.
/// It must not keep expressions of its own: the optimiser rewrites only the call's.
pub type Kernel = Arc<dyn Fn(&[Expr], &Rows) -> Result<Datum> + Send + Sync>;

#[derive(Clone)]
pub struct Call {
    /// With the arguments and the type, it identifies what is computed. So it must also hold any
    /// constant that the kernel took in when it was bound, as in `extract[YEAR]`.
    pub name: Arc<str>,
    pub arguments: Vec<Expr>,
    pub kernel: Kernel,
    pub position: Option<Position>,
    /// It gives another value each time, as `rand()` does.
    pub is_volatile: bool,
    /// It gives another value in another run, as `current_date()` does.
    pub reads_clock: bool,
    pub effort: Effort,
}

/// Whether a call may be computed for rows whose results are not wanted, to save picking the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// It is quick, and never fails.
    Total,
    /// It is quick, and may fail.
    Cheap,
    Costly,
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        let is_same = !self.is_volatile || Arc::ptr_eq(&self.kernel, &other.kernel);
        is_same && self.name == other.name && self.arguments == other.arguments
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple(&self.name).field(&self.arguments).finish()
    }
}

impl Expr {
    pub fn literal(value: Value, data_type: Type) -> Self {
        Self { kind: ExprKind::Literal(value), data_type }
    }

    pub fn null(data_type: Type) -> Self {
        Self::literal(Value::Null, data_type)
    }

    pub fn boolean(value: bool) -> Self {
        Self::literal(Value::Boolean(value), Type::Boolean)
    }

    pub fn int(value: i32) -> Self {
        Self::literal(Value::Integer(value.into()), Type::Int)
    }

    pub fn long(value: i64) -> Self {
        Self::literal(Value::Integer(value), Type::Long)
    }

    pub fn string(value: impl Into<String>) -> Self {
        Self::literal(Value::String(value.into()), Type::String)
    }

    pub fn lambda(parameters: Vec<Column>, body: Expr) -> Self {
        let data_type = body.data_type.clone();
        Self { kind: ExprKind::Lambda(Lambda { parameters, body: Box::new(body) }), data_type }
    }

    /// True if there are none.
    pub fn all(operands: impl IntoIterator<Item = Expr>) -> Self {
        let operands = Vec::from_iter(operands.into_iter().flat_map(Self::conjuncts));
        Self::connect(operands, true, ExprKind::And)
    }

    /// False if there are none.
    pub fn any(operands: impl IntoIterator<Item = Expr>) -> Self {
        Self::connect(Vec::from_iter(operands), false, ExprKind::Or)
    }

    fn connect(operands: Vec<Expr>, neutral: bool, kind: fn(Vec<Expr>) -> ExprKind) -> Self {
        match <[Expr; 1]>::try_from(operands) {
            Ok([only]) => only,
            Err(none) if none.is_empty() => Self::boolean(neutral),
            Err(several) => Self { kind: kind(several), data_type: Type::Boolean },
        }
    }

    /// The conditions that must all hold for this one to hold.
    pub fn conjuncts(self) -> Vec<Expr> {
        match self.kind {
            ExprKind::And(operands) => operands.into_iter().flat_map(Self::conjuncts).collect(),
            ExprKind::Literal(Value::Boolean(true)) => Vec::new(),
            _ => vec![self],
        }
    }

    pub fn negated(self) -> Self {
        Self { kind: ExprKind::Not(Box::new(self)), data_type: Type::Boolean }
    }

    pub fn is_null(self) -> Self {
        Self { kind: ExprKind::IsNull(Box::new(self)), data_type: Type::Boolean }
    }

    /// `other` must have the same type. [`crate::operators::binary`] coerces.
    pub fn compare(self, comparison: Comparison, other: Expr) -> Self {
        let kind = ExprKind::Compare(comparison, Box::new([self, other]));
        Self { kind, data_type: Type::Boolean }
    }

    /// A call whose kernel evaluates the arguments itself: a conditional, or one with a lambda.
    pub fn lazy_call(
        name: impl Into<Arc<str>>,
        arguments: Vec<Expr>,
        data_type: Type,
        kernel: impl Fn(&[Expr], &Rows) -> Result<Datum> + Send + Sync + 'static,
    ) -> Self {
        let (name, kernel) = (name.into(), Arc::new(kernel));
        let call = Call {
            name,
            arguments,
            kernel,
            position: None,
            is_volatile: false,
            reads_clock: false,
            effort: Effort::Costly,
        };
        Self { kind: ExprKind::Call(call), data_type }
    }

    /// A call on evaluated arguments. `kernel` also gets the number of rows that it must give,
    /// which is 1 if all arguments are constant, and never 0.
    pub fn call(
        name: impl Into<Arc<str>>,
        arguments: Vec<Expr>,
        data_type: Type,
        kernel: impl Fn(&[Datum], usize) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        Self::eager_call(name.into(), arguments, data_type, Box::new(kernel))
    }

    fn eager_call(name: Arc<str>, arguments: Vec<Expr>, data_type: Type, kernel: Eager) -> Self {
        Self::lazy_call(name, arguments, data_type, move |arguments, rows| {
            let values: Vec<_> =
                arguments.iter().map(|a| a.evaluate(rows)).collect::<Result<_>>()?;
            match values.iter().all(Datum::is_constant) {
                true => kernel(&values, 1).map(Datum::Constant),
                false => kernel(&values, rows.len()).map(Datum::Array),
            }
        })
    }

    pub fn with_effort(mut self, effort: Effort) -> Self {
        if let ExprKind::Call(call) = &mut self.kind {
            call.effort = effort;
        }
        self
    }

    /// Marks a call as giving another value each time. Make it with [`Expr::lazy_call`], which
    /// computes every row even if the arguments are constant.
    pub fn volatile(mut self) -> Self {
        if let ExprKind::Call(call) = &mut self.kind {
            call.is_volatile = true;
        }
        self
    }

    /// For the result of a cast or a function that changed nothing. Beside a decimal, an integer
    /// literal has only its own digits, but such a result has all of its type's.
    pub fn computed(self, name: &str) -> Self {
        match self.kind {
            ExprKind::Literal(Value::Integer(_)) if self.data_type.is_integral() => {
                self.called(name)
            }
            _ => self,
        }
    }

    fn called(self, name: &str) -> Self {
        let data_type = self.data_type.clone();
        Self::call(name, vec![self], data_type, |only, _| Ok(only[0].values().clone()))
    }

    /// Marks a call as giving another value in another run. A literal becomes such a call.
    pub fn reading_clock(mut self, name: &str) -> Self {
        if !matches!(self.kind, ExprKind::Call(_)) {
            self = self.called(name);
        }
        if let ExprKind::Call(call) = &mut self.kind {
            call.reads_clock = true;
        }
        self
    }

    /// Gives `position` to the calls in it that have none, for their errors.
    pub fn at(mut self, position: &Position) -> Self {
        self.place(position);
        self
    }

    fn place(&mut self, position: &Position) {
        match &mut self.kind {
            ExprKind::Call(Call { position: Some(_), .. }) => return,
            ExprKind::Call(call) => call.position = Some(position.clone()),
            _ => {}
        }
        self.children_mut().iter_mut().for_each(|child| child.place(position));
    }

    pub fn children(&self) -> &[Expr] {
        match &self.kind {
            ExprKind::Column(..) | ExprKind::Literal(_) => &[],
            ExprKind::And(operands) | ExprKind::Or(operands) => operands,
            ExprKind::Not(only) | ExprKind::IsNull(only) => std::slice::from_ref(only),
            ExprKind::Lambda(lambda) => std::slice::from_ref(&lambda.body),
            ExprKind::Compare(_, sides) => &sides[..],
            ExprKind::Call(call) => &call.arguments,
        }
    }

    pub fn children_mut(&mut self) -> &mut [Expr] {
        match &mut self.kind {
            ExprKind::Column(..) | ExprKind::Literal(_) => &mut [],
            ExprKind::And(operands) | ExprKind::Or(operands) => operands,
            ExprKind::Not(only) | ExprKind::IsNull(only) => std::slice::from_mut(only),
            ExprKind::Lambda(lambda) => std::slice::from_mut(&mut lambda.body),
            ExprKind::Compare(_, sides) => &mut sides[..],
            ExprKind::Call(call) => &mut call.arguments,
        }
    }

    /// Replaces each outermost part for which `replacement` gives something.
    pub fn replace(&mut self, replacement: &mut dyn FnMut(&Expr) -> Option<Expr>) {
        match replacement(self) {
            Some(other) => *self = other,
            None => self.children_mut().iter_mut().for_each(|child| child.replace(replacement)),
        }
    }

    pub fn as_column(&self) -> Option<ColumnId> {
        if let ExprKind::Column(id, _) = self.kind { Some(id) } else { None }
    }

    /// The columns that it reads, but for the parameters of its own lambdas.
    pub fn columns(&self) -> BTreeSet<ColumnId> {
        let mut found = BTreeSet::from_iter(self.as_column());
        self.children().iter().for_each(|child| found.extend(child.columns()));
        if let ExprKind::Lambda(lambda) = &self.kind {
            found.retain(|id| lambda.parameters.iter().all(|parameter| parameter.id != *id));
        }
        found
    }

    pub fn has_call(&self, test: &impl Fn(&Call) -> bool) -> bool {
        matches!(&self.kind, ExprKind::Call(call) if test(call))
            || self.children().iter().any(|child| child.has_call(test))
    }

    pub fn is_volatile(&self) -> bool {
        self.has_call(&|call| call.is_volatile)
    }

    /// Its value, if that is the same for every row.
    pub fn constant(&self) -> Result<Option<Value>> {
        if let ExprKind::Literal(value) = &self.kind {
            return Ok(Some(value.clone()));
        }
        if self.is_volatile() || !self.columns().is_empty() {
            return Ok(None);
        }
        Ok(Some(self.evaluate(&Rows::single())?.value(&self.data_type, 0)))
    }
}

type Eager = Box<dyn Fn(&[Datum], usize) -> Result<ArrayRef> + Send + Sync>;
