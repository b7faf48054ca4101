//! Compiles each pattern of a call once.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

const CAPACITY: usize = 64;

/// The first pattern, which is the only one where it is a constant, is read without a lock.
pub struct Cache<T> {
    first: OnceLock<(String, T)>,
    others: Mutex<HashMap<String, Arc<T>>>,
}

impl<T> Cache<T> {
    pub fn new() -> Self {
        Self { first: OnceLock::new(), others: Mutex::default() }
    }

    pub fn with<R>(
        &self,
        pattern: &str,
        compile: impl Fn() -> T,
        apply: impl FnOnce(&T) -> R,
    ) -> R {
        let (first, compiled) = self.first.get_or_init(|| (pattern.to_owned(), compile()));
        if first == pattern {
            return apply(compiled);
        }
        let known = self.others.lock().get(pattern).cloned();
        apply(&known.unwrap_or_else(|| {
            let compiled = Arc::new(compile());
            let mut others = self.others.lock();
            if others.len() == CAPACITY {
                others.clear();
            }
            others.insert(pattern.to_owned(), compiled.clone());
            compiled
        }))
    }
}
