//! The variables of the pipelines and workflows that are running, as Set Variables changes them.

use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use parking_lot::RwLock;
use penstock_core::Run;
use penstock_hop_model::Variables;

use crate::Transaction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Pipeline,
    Workflow,
}

pub struct Scope {
    pub kind: ScopeKind,
    pub name: String,
    pub parent: Option<Arc<Scope>>,
    pub started: SystemTime,
    variables: RwLock<Variables>,
    pub(crate) transaction: OnceLock<Transaction>,
}

impl Scope {
    pub fn new(
        kind: ScopeKind,
        name: &str,
        parent: Option<Arc<Scope>>,
        variables: Variables,
    ) -> Arc<Self> {
        let (started, variables) = (SystemTime::now(), RwLock::new(variables));
        Arc::new(Self {
            kind,
            name: name.to_owned(),
            parent,
            started,
            variables,
            transaction: OnceLock::new(),
        })
    }

    /// As they are now.
    pub fn variables(&self) -> Variables {
        self.variables.read().clone()
    }

    pub fn update(&self, change: impl FnOnce(&mut Variables)) {
        change(&mut self.variables.write());
    }

    /// Sets a variable here, in all that led here, and for whatever starts later on any branch.
    pub fn set_everywhere(&self, run: &Run, name: &str, value: &str) {
        run.resources().set_global(name, value);
        self.chain().for_each(|scope| scope.update(|variables| variables.set(name, value)));
    }

    /// This scope, and then each one that called it.
    pub fn chain(&self) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(self), |scope| scope.parent.as_deref())
    }
}
