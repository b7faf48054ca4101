//! What the native functions of one engine share.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use penstock_core::{Code, Error, Result, Run, quoted};
use penstock_hop_model::Variables;
use penstock_hop_pipeline::{Rows, Scope};
use penstock_hop_values::{Converter, Field, JavaRegex, Rules, Schema, ValueType};
use penstock_masks::{DateMask, NumberMask};
use rquickjs::Persistent;

use super::Dialect;
use crate::rows::{Collector, Tab};

pub struct Environment {
    pub dialect: Dialect,
    pub run: Arc<Run>,
    /// What its log lines start with.
    pub subject: String,
    pub rules: Rules,
    /// Of the pipeline or the workflow.
    pub scope: Arc<Scope>,
    /// The transform's or the action's own.
    pub variables: RefCell<Variables>,
    pub tabs: Arc<[Tab]>,
    /// Takes a transform's rows.
    pub collector: Option<Rc<RefCell<Collector>>>,
    /// The result rows that an action is given.
    pub previous_rows: Rows,
    /// Scripts know a field by its index here.
    fields: RefCell<Vec<Field>>,
    fatal: RefCell<Option<Error>>,
    pub(super) exhausted: Rc<Cell<bool>>,
    /// Must be cleared before the engine is dropped.
    pub(super) bytecode: Cache<Persistent<rquickjs::Value<'static>>>,
    regexes: Cache<JavaRegex>,
    pub(super) date_masks: Cache<DateMask>,
    pub(super) number_masks: Cache<NumberMask>,
    pub(super) converters: Cache<Converter>,
}

impl Environment {
    pub fn new(
        dialect: Dialect,
        run: &Arc<Run>,
        subject: String,
        rules: Rules,
        scope: &Arc<Scope>,
        variables: &Variables,
    ) -> Self {
        Self {
            dialect,
            run: run.clone(),
            subject,
            rules,
            scope: scope.clone(),
            variables: RefCell::new(variables.clone()),
            tabs: Arc::default(),
            collector: None,
            previous_rows: Rows::default(),
            fields: RefCell::default(),
            fatal: RefCell::default(),
            exhausted: Rc::default(),
            bytecode: Cache::new(),
            regexes: Cache::new(),
            date_masks: Cache::new(),
            number_masks: Cache::new(),
            converters: Cache::new(),
        }
    }

    /// Fails if the script must not go on, whatever it catches.
    pub fn check(&self) -> Result<()> {
        if self.exhausted.get() {
            return Err(out_of_memory());
        }
        self.fatal.borrow().clone().map_or_else(|| self.run.check(), Err)
    }

    /// Ends the script if `error` is not one that it may catch.
    pub(super) fn note(&self, error: &Error) {
        if matches!(error.code, Code::Unsupported | Code::Cancelled | Code::Limit | Code::Internal)
        {
            self.fatal.borrow_mut().get_or_insert_with(|| error.clone());
        }
    }

    /// Refuses a text or a file before it is built or read, if the engine could not hold it.
    pub(super) fn admit(&self, bytes: u64) -> Result<()> {
        if bytes > self.run.resources().memory_limit as u64 / 2 {
            Err(out_of_memory())
        } else {
            Ok(())
        }
    }

    pub fn register_fields(&self, schema: &Schema) -> Vec<usize> {
        schema.iter().map(|field| self.register_field(field.eager())).collect()
    }

    pub(super) fn register_field(&self, field: Field) -> usize {
        let mut fields = self.fields.borrow_mut();
        fields.push(field);
        fields.len() - 1
    }

    pub fn field(&self, number: usize) -> Result<Field> {
        let field = self.fields.borrow().get(number).cloned();
        field.ok_or_else(|| Error::bad_value("this is not the description of a field"))
    }

    pub(super) fn converter(&self, number: usize, kind: ValueType) -> Result<Rc<Converter>> {
        let create = || Converter::to_type(&self.rules, &self.field(number)?, kind);
        self.converters.get(&format!("{number} {kind}"), create)
    }

    pub(super) fn regex(&self, pattern: &str) -> Result<Rc<JavaRegex>> {
        let invalid = |cause| {
            Error::bad_value(format!("{} is no regular expression: {cause}", quoted(pattern)))
        };
        self.regexes.get(pattern, || JavaRegex::new(pattern).map_err(invalid))
    }
}

fn out_of_memory() -> Error {
    Error::limit("the script needs more memory than the run may use")
        .hint("look for a list or a text that keeps growing, or raise --memory")
}

/// What was compiled. It starts afresh when it is full, as a pattern may come from the data.
pub(super) struct Cache<T>(RefCell<HashMap<String, Rc<T>>>);

impl<T> Cache<T> {
    const CAPACITY: usize = 256;

    fn new() -> Self {
        Self(RefCell::default())
    }

    pub fn clear(&self) {
        self.0.borrow_mut().clear();
    }

    pub fn get(&self, key: &str, create: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
        let mut entries = self.0.borrow_mut();
        if let Some(known) = entries.get(key) {
            return Ok(known.clone());
        }
        if entries.len() == Self::CAPACITY {
            entries.clear();
        }
        let created = Rc::new(create()?);
        entries.insert(key.to_owned(), created.clone());
        Ok(created)
    }
}
