//! What a transactional pipeline or workflow commits at its end, or takes back.

use std::any::Any;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use penstock_core::Result;
use penstock_hop_model::RunConfiguration;
use serde_json::Value;

use crate::Scope;

/// Such as a database connection.
pub trait Participant: Any + Send + Sync {
    fn end(&self, commits: bool) -> Result<()>;
}

#[derive(Default)]
pub struct Transaction(Mutex<IndexMap<String, Arc<dyn Participant>>>);

impl Transaction {
    /// The one participant of this name.
    pub fn join<T: Participant>(&self, name: &str, create: impl FnOnce() -> T) -> Option<Arc<T>> {
        let member =
            self.0.lock().entry(name.to_owned()).or_insert_with(|| Arc::new(create())).clone();
        (member as Arc<dyn Any + Send + Sync>).downcast().ok()
    }
}

impl Scope {
    /// Does nothing within another transaction, which then covers this scope too.
    pub fn begin_transaction_if(&self, configuration: &RunConfiguration) {
        let is_wanted = configuration.options.get("transactional") == Some(&Value::Bool(true));
        if is_wanted && self.transaction().is_none() {
            self.transaction.get_or_init(Transaction::default);
        }
    }

    pub fn transaction(&self) -> Option<&Transaction> {
        self.chain().find_map(|scope| scope.transaction.get())
    }

    /// Ends the transaction that began here. After a commit that fails, the rest is rolled back.
    pub fn end_transaction(&self, commits: bool) -> Result<()> {
        let members = self.transaction.get().map(|own| std::mem::take(&mut *own.0.lock()));
        members.unwrap_or_default().values().try_for_each(|member| member.end(commits))
    }
}
