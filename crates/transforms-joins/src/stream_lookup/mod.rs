mod default;
mod index;
mod keys;
mod partitions;
mod table;

use penstock_core::{Batch, Error, Result, Task};
use penstock_hop_pipeline::{Links, PlanContext, Step, Transform};
use penstock_hop_values::{Schema, ValueType, nulls};
use schemars::JsonSchema;
use serde::Deserialize;

use keys::{LookupKeys, Matching};
use table::TablePlan;

/// Adds fields from a second stream to each row, found by key. Of equal keys the last one counts.
///
/// A row's key is converted to the type of the lookup key, and null matches null.
///
/// # Differences from Hop
///
/// - A default is converted to the type of its field. Hop leaves it as it is, and fails later.
/// - The added fields have the types and masks of the lookup stream even when it has no rows. Hop
///   then gives them the types of their defaults, and no masks.
/// - The integer pair also takes null keys and values, on which Hop crashes.
///
/// # Limits
///
/// - The keys and the retrieved fields of the lookup stream must fit in `--memory`, and it can have
///   at most 4,294,967,294 rows. Merge Join has neither limit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StreamLookup {
    /// The transform that gives the lookup rows.
    #[schemars(extend("inject" = "SOURCE_TRANSFORM"))]
    from: String,
    /// The fields that must be equal.
    #[serde(rename = "lookup/key")]
    keys: Vec<KeyPair>,
    /// The fields to add.
    #[serde(rename = "lookup/value")]
    values: Vec<Retrieved>,
    /// Tells an empty key from a null one, and lets the next two settings count.
    #[schemars(extend("inject" = "PRESERVE_MEMORY"))]
    preserve_memory: bool,
    /// Compares keys as a sort does, so that the lookup key's case rule and trim type apply.
    #[schemars(extend("inject" = "SORTED_LIST"))]
    sorted_list: bool,
    /// Demands one Integer key and one Integer value.
    #[schemars(extend("inject" = "INTEGER_PAIR"))]
    integer_pair: bool,
    /// Has no effect, as in Hop.
    #[serde(rename = "input_sorted")]
    #[schemars(extend("inject" = "INPUT_SORTED"))]
    _input_sorted: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct KeyPair {
    /// The field of the main stream.
    #[schemars(extend("inject" = "KEY_STREAM"))]
    name: String,
    /// The field of the lookup stream.
    #[schemars(extend("inject" = "KEY_LOOKUP"))]
    field: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Retrieved {
    /// The field of the lookup stream.
    #[schemars(extend("inject" = "RETRIEVE_VALUE"))]
    name: String,
    /// Its new name, if it is to have one.
    #[schemars(extend("inject" = "RETRIEVE_VALUE_NAME"))]
    rename: String,
    /// The value for a key that is not found. It may hold variables. A Date is written like
    /// `12/31/99, 11:59 PM`, with a narrow no-break space before `PM`.
    #[schemars(extend("inject" = "RETRIEVE_VALUE_DEFAULT"))]
    default: String,
    /// The type as which the default is read. If it does not read as one, the default is null.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "RETRIEVE_DEFAULT_TYPE"))]
    kind: ValueType,
}

impl Transform for StreamLookup {
    fn links(&self) -> Links {
        Links::sides([&self.from])
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let table = cx.side(0)?;
        partitions::check(cx, table.name())?;
        let (mut wanted, mut given) = (Vec::new(), Vec::new());
        for key in &self.keys {
            given.push(table.column(&key.field)?);
            wanted.push(cx.main().column(&key.name)?);
        }
        let mut output = cx.input().clone();
        let (mut indices, mut defaults, mut unfit_default) = (Vec::new(), Vec::new(), None);
        for value in &self.values {
            let index = table.index_of(&value.name)?;
            let field = &table.schema()[index];
            let name = if value.rename.is_empty() { &value.name } else { &value.rename };
            output.push(field.clone().with_name(name).with_origin(cx.name()));
            let default = default::of(cx, value, field).unwrap_or_else(|error| {
                cx.warn(Error::warning(&error.message));
                unfit_default.get_or_insert(error);
                nulls(field, 1)
            });
            indices.push(index);
            defaults.push(default);
        }
        let matching = match (self.preserve_memory, self.sorted_list) {
            (false, _) => Matching::Hashed,
            (true, false) => Matching::Serialized,
            (true, true) => Matching::Compared,
        };
        let table_keys = LookupKeys::new(cx.rules(), given.clone(), &given, matching)?;
        let plan = TablePlan {
            keys: LookupKeys::new(cx.rules(), wanted, &given, matching)?,
            defaults: Batch::new(defaults, 1),
            unfit_default,
        };
        let fault = self.fault(table.schema());
        fault.iter().for_each(|fault| cx.warn(fault.clone()));
        let key_and_values = Task::map(move |batch, out| {
            if let Some(fault) = &fault {
                return Err(fault.clone());
            }
            let key = table_keys.encode(&batch)?;
            out.emit(batch.project(&indices).compact().append([key]))
        });
        Ok(Step::new(output, Task::lookup(plan)).prepared_by(1, key_and_values))
    }
}

impl StreamLookup {
    /// What Hop stops for once the lookup stream has a row.
    fn fault(&self, table: &Schema) -> Option<Error> {
        let is_integer = |name| table.field(name).is_some_and(|f| f.kind == ValueType::Integer);
        let is_pair = match (self.keys.as_slice(), self.values.as_slice()) {
            ([key], [value]) => is_integer(&key.field) && is_integer(&value.name),
            _ => false,
        };
        if self.preserve_memory && !self.sorted_list && self.integer_pair && !is_pair {
            let message = "the integer pair needs one Integer key and one Integer value";
            return Some(Error::on_first_row(message).hint("turn that setting off"));
        }
        self.keys.is_empty().then(|| Error::on_first_row("no key is given to look rows up by"))
    }
}
