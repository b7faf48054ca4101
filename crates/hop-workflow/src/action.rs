//! What an action provides.

use penstock_core::{Code, Result};
use penstock_hop_model::{Element, local_path};
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{ActionContext, InspectContext};

/// An action's settings, as read from its XML. The struct also yields the reference page, from its
/// doc comments.
///
/// ```ignore
/// /// Succeeds if a file exists.
/// #[derive(Default, Deserialize, JsonSchema)]
/// #[serde(default)]
/// pub struct FileExists {
///     /// The file to look for.
///     filename: String,
/// }
///
/// impl Action for FileExists {
///     fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
///         Ok(cx.path(&self.filename)?.exists())
///     }
/// }
/// ```
pub trait Action: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// Whether it sees the error count of the action before it. Otherwise that starts at zero.
    const KEEPS_ERRORS: bool = false;

    /// Whether success and failure hops leave it. Otherwise only unconditional ones do.
    const EVALUATES: bool = true;

    /// Rewrites those tags of older Hop versions that an `alias` cannot express.
    fn upgrade(_element: &mut Element) {}

    /// The settings that name files, so that one on an unsupported file system is refused early.
    fn file_names(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Finds what is wrong, and what would be called, without changing anything. A workflow does
    /// not start if this fails with `Error::unsupported`.
    fn inspect(&self, _cx: &mut InspectContext) -> Result<()> {
        Ok(())
    }

    /// `outcome` is that of the action before, and goes on to the next.
    ///
    /// `Ok` says whether the success hops are followed. An `Err` is reported and counted, and then
    /// the failure hops are followed; if it is unsupported or a cancellation, it ends the run.
    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool>;
}

#[derive(Clone, Copy)]
pub struct ActionPlugin {
    /// The current id, and then any older ones.
    pub ids: &'static [&'static str],
    pub schema: fn() -> schemars::Schema,
    pub(crate) keeps_errors: bool,
    pub(crate) evaluates: bool,
    pub(crate) parse: fn(&Element) -> Result<Box<dyn AnyAction>>,
}

impl ActionPlugin {
    pub const fn new<T: Action>(ids: &'static [&'static str]) -> Self {
        Self {
            ids,
            schema: || schemars::schema_for!(T),
            keeps_errors: T::KEEPS_ERRORS,
            evaluates: T::EVALUATES,
            parse: |element| {
                let mut element = element.clone();
                T::upgrade(&mut element);
                Ok(Box::new(element.settings::<T>()?))
            },
        }
    }
}

/// [`Action`] without its type.
pub(crate) trait AnyAction: Send + Sync {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()>;
    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool>;
}

impl<T: Action> AnyAction for T {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        for name in self.file_names() {
            let error = local_path(&cx.variables.resolve(name)).err();
            error
                .into_iter()
                .filter(|error| error.code == Code::Unsupported)
                .for_each(|error| cx.report(error));
        }
        Action::inspect(self, cx)
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        Action::run(self, cx, outcome)
    }
}
