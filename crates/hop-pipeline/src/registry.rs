//! The transforms that penstock implements, by Hop's plugin ids.

use std::collections::HashMap;

use penstock_core::{Error, Result, closest};
use penstock_hop_model::Element;

use crate::Transform;
use crate::transform::AnyTransform;

#[derive(Clone, Copy)]
pub struct Plugin {
    /// The current id, and then any older ones.
    pub ids: &'static [&'static str],
    pub schema: fn() -> schemars::Schema,
    /// See [`Transform::upgrade`].
    pub upgrade: fn(&mut Element),
    read: fn(&Element) -> Result<Box<dyn AnyTransform>>,
}

impl Plugin {
    pub const fn new<T: Transform>(ids: &'static [&'static str]) -> Self {
        Self {
            ids,
            schema: || schemars::schema_for!(T),
            upgrade: T::upgrade,
            read: |element| Ok(Box::new(element.settings::<T>()?)),
        }
    }

    pub(crate) fn parse(&self, element: &Element) -> Result<Box<dyn AnyTransform>> {
        let mut element = element.clone();
        (self.upgrade)(&mut element);
        (self.read)(&element)
    }
}

pub struct Registry {
    plugins: Vec<Plugin>,
    by_id: HashMap<String, Plugin>,
}

impl Registry {
    pub fn new(plugins: Vec<Plugin>) -> Self {
        let ids = |plugin: &Plugin| {
            let plugin = *plugin;
            plugin.ids.iter().map(move |id| (id.to_ascii_lowercase(), plugin))
        };
        Self { by_id: plugins.iter().flat_map(ids).collect(), plugins }
    }

    pub fn plugins(&self) -> &[Plugin] {
        &self.plugins
    }

    /// Ignores letter case.
    pub fn find(&self, id: &str) -> Result<&Plugin> {
        self.by_id.get(&id.trim().to_ascii_lowercase()).ok_or_else(|| {
            let known = self.plugins.iter().flat_map(|plugin| plugin.ids).copied();
            let hint = match closest(id, known) {
                Some(similar) => format!("the nearest transform that penstock has is {similar}"),
                None => "the reference lists the transforms that penstock has".to_owned(),
            };
            Error::unsupported(format!("the transform {id} is not implemented")).hint(hint)
        })
    }
}
