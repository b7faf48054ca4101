//! What a transform provides.

use std::sync::Arc;

use penstock_core::Result;
use penstock_hop_model::Element;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Execution, PlanContext, Step};

/// A transform's settings, as read from its XML. The struct also yields the reference page, from
/// its doc comments, and the keys for metadata injection.
///
/// ```ignore
/// /// Adds the length of a text.
/// #[derive(Default, Deserialize, JsonSchema)]
/// #[serde(default)]
/// pub struct TextLength {
///     /// The field to measure.
///     #[serde(rename = "source/name")]
///     #[schemars(extend("inject" = "SOURCE_FIELD"))]
///     field: String,
/// }
///
/// impl Transform for TextLength {
///     fn plan(&self, cx: &PlanContext) -> Result<Step> {
///         let text = cx.main().column(&self.field)?.as_type(cx.rules(), ValueType::String)?;
///         let mut output = cx.input().clone();
///         output.push(Field::new("length", ValueType::Integer));
///         Ok(Step::new(output, Task::map(move |batch, out| {
///             let mut failures = Failures::new();
///             let lengths = lengths_of(&text.try_values(&batch, &mut failures)?)?;
///             out.emit_checked(&batch, batch.append([lengths]), failures)
///         })))
///     }
/// }
/// ```
pub trait Transform: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// Rewrites those tags of older Hop versions that an `alias` cannot express.
    fn upgrade(_element: &mut Element) {}

    fn links(&self) -> Links {
        Links::default()
    }

    /// Does what must be done before any transform of a run is planned, such as creating a table.
    fn start(&self, _execution: &Arc<Execution>, _name: &str) -> Result<()> {
        Ok(())
    }

    /// Compiles the settings for one copy. It must be quick and change nothing outside, as `check`
    /// calls it too, and an executor calls it for each child run.
    ///
    /// Fail with `Error::invalid` for what Hop refuses when a pipeline starts, with
    /// `Error::on_first_row` for what it only meets once a row arrives, and with
    /// `Error::unsupported` for what we do not implement.
    fn plan(&self, cx: &PlanContext) -> Result<Step>;
}

/// The other transforms that a transform's settings name. An empty name stands for none.
#[derive(Clone, Debug, Default)]
pub struct Links {
    /// Hops from these become the side inputs, in this order. All others meet as the main input.
    pub sides: Vec<String>,
    /// Makes each copy of each transform before this one a side input, in the order of the hops.
    pub all_inputs_are_sides: bool,
    /// Hops to these get the rows sent to that target's index. All others share the main output.
    pub targets: Vec<String>,
    /// These finish before this one sees a row.
    pub waits_for: Vec<String>,
}

impl Links {
    pub fn sides<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Self {
        Self { sides: names.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn targets<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Self {
        Self { targets: names.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

/// [`Transform`] without its type.
pub(crate) trait AnyTransform: Send + Sync {
    fn links(&self) -> Links;
    fn start(&self, execution: &Arc<Execution>, name: &str) -> Result<()>;
    fn plan(&self, cx: &PlanContext) -> Result<Step>;
}

impl<T: Transform> AnyTransform for T {
    fn links(&self) -> Links {
        Transform::links(self)
    }

    fn start(&self, execution: &Arc<Execution>, name: &str) -> Result<()> {
        Transform::start(self, execution, name)
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        Transform::plan(self, cx)
    }
}
