//! Enhanced JSON output

use penstock_core::{Batch, Error, Output, Result, Stateful, Task};
use penstock_documents::json::{Json, Members, Style, parse};
use penstock_files::charset::Charset;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::text::utf16_len;
use penstock_hop_values::{Field, Schema, Value, ValueType};
use penstock_transforms_files::NameSuffix;
use schemars::JsonSchema;
use serde::Deserialize;

use super::values::json_of;
use crate::writing::{Files, NO_SUFFIX, Operation, Values, Written, with_text};

/// Turns each run of rows with equal keys into JSON, which a second such transform can nest.
///
/// # Limits
///
/// - A group, and the content of a file, must fit into memory.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EnhancedJsonOutput {
    /// `writetofile`, `outputvalue` or `both`.
    #[schemars(extend("inject" = "OPERATION"))]
    operation_type: Operation,
    /// The field with a group's JSON, which follows the keys.
    #[serde(rename = "outputValue")]
    #[schemars(extend("inject" = "OUTPUT_VALUE"))]
    output_field: String,
    /// Adds this field with its length.
    #[serde(alias = "additional_fields/json_size_field")]
    #[schemars(extend("inject" = "JSON_SIZE_FIELD"))]
    json_size_field: String,
    /// Wraps the JSON in an object, under this name.
    #[serde(rename = "jsonBloc")]
    #[schemars(extend("inject" = "JSON_BLOC_NAME"))]
    block_name: String,
    /// Indents it.
    #[serde(rename = "json_prittified")]
    #[schemars(extend("inject" = "PRITTIFY"))]
    is_pretty: bool,
    /// A single object stands in an array too.
    #[serde(rename = "use_arrays_with_single_instance")]
    #[schemars(extend("inject" = "FORCE_JSON_ARRAYS"))]
    forces_arrays: bool,
    /// A group's rows make one object.
    #[serde(rename = "use_single_item_per_group")]
    #[schemars(extend("inject" = "FORCE_SINGLE_ITEM"))]
    merges: bool,
    /// The keys.
    #[serde(rename = "key_fields/key_field")]
    keys: Vec<Key>,
    /// The fields to write.
    #[serde(rename = "fields/field")]
    fields: Vec<Member>,
    /// The file, without its extension.
    #[serde(rename = "file/name")]
    #[schemars(extend("inject" = "FILENAME"))]
    name: String,
    /// Its extension.
    #[serde(alias = "file/extention")]
    #[serde(rename = "file/extension")]
    #[schemars(extend("inject" = "EXTENSION"))]
    extension: String,
    /// Its character set.
    #[schemars(extend("inject" = "ENCODING"))]
    encoding: String,
    /// Appends to the file.
    #[serde(rename = "file/append")]
    #[schemars(extend("inject" = "APPEND"))]
    appends: bool,
    /// Starts a new file after this many objects; 0 for never.
    #[serde(rename = "file/split_output_after")]
    #[schemars(extend("inject" = "SPLIT_OUTPUT_AFTER"))]
    split_after: usize,
    /// Creates its folder.
    #[serde(rename = "file/create_parent_folder")]
    #[schemars(extend("inject" = "CREATE_PARENT_FOLDER"))]
    creates_folders: bool,
    /// Writes no file if no row comes.
    #[serde(rename = "file/doNotOpenNewFileInit")]
    #[schemars(extend("inject" = "DONT_CREATE_AT_START"))]
    only_with_rows: bool,
    /// Adds the date to its name.
    #[serde(rename = "file/add_date")]
    #[schemars(extend("inject" = "INC_DATE_IN_FILENAME"))]
    add_date: bool,
    /// Adds the time.
    #[serde(rename = "file/add_time")]
    #[schemars(extend("inject" = "INC_TIME_IN_FILENAME"))]
    add_time: bool,
    /// Adds it to the result files.
    #[serde(rename = "addToResult")]
    #[schemars(extend("inject" = "ADD_TO_RESULT"))]
    adds_results: bool,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "JsonKey")]
struct Key {
    /// The incoming field.
    #[schemars(extend("inject" = "JSON_KEY_FIELDNAME"))]
    key_field_name: String,
    /// Its name in a file.
    #[schemars(extend("inject" = "JSON_KEY_ELEMENTNAME"))]
    key_field_element: String,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "EnhancedJsonMember")]
struct Member {
    /// The incoming field.
    #[schemars(extend("inject" = "JSON_FIELDNAME"))]
    name: String,
    /// Its name in the object.
    #[schemars(extend("inject" = "JSON_ELEMENTNAME"))]
    element: String,
    /// It holds JSON.
    #[schemars(extend("inject" = "JSON_ISJSONFRAGMENT"))]
    json_fragment: bool,
    /// The members of that JSON join the object.
    #[schemars(extend("inject" = "JSON_NOENCLOSURE"))]
    is_without_enclosing: bool,
    /// A null is left out.
    #[schemars(extend("inject" = "JSON_REMOVEIFBLANK"))]
    remove_if_blank: bool,
}

impl Transform for EnhancedJsonOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut settings = Self {
            block_name: cx.resolve(&self.block_name),
            output_field: cx.resolve(&self.output_field),
            ..self.clone()
        };
        let name =
            |element: &str, name: &str| cx.resolve(if element.is_empty() { name } else { element });
        settings.keys.iter_mut().for_each(|own| {
            own.key_field_element = name(&own.key_field_element, &own.key_field_name)
        });
        for member in &mut settings.fields {
            member.element = name(&member.element, &member.name);
            member.json_fragment |=
                cx.input().field(&member.name).is_some_and(|own| own.kind == ValueType::Json);
        }
        let keys = self
            .keys
            .iter()
            .map(|own| Written::named(cx, &own.key_field_name))
            .collect::<Result<Vec<_>>>()?;
        let members =
            self.fields.iter().map(|own| Written::named(cx, &own.name)).collect::<Result<_>>()?;
        let mut output =
            Schema::from_iter(keys.iter().map(|own| own.column.stored_field().clone()));
        output.push(Field::new(&settings.output_field, ValueType::String).with_origin(cx.name()));
        if !self.json_size_field.is_empty() {
            output
                .push(Field::new(&self.json_size_field, ValueType::Integer).with_origin(cx.name()));
        }
        let suffix = NameSuffix { date: self.add_date, time: self.add_time, ..NO_SUFFIX };
        let mut files = (self.operation_type != Operation::Field)
            .then(|| Files::new(cx, &self.name, &suffix, &self.extension, self.adds_results))
            .transpose()?;
        files.iter_mut().for_each(|own| {
            (own.appends, own.creates_folders) = (self.appends, self.creates_folders)
        });
        let charset = Charset::named(&cx.resolve(&self.encoding))?;
        let task = Task::stateful(Groups {
            settings,
            keys,
            members,
            files,
            charset,
            group: None,
            for_file: Vec::new(),
            parts: 0,
        });
        Ok(match self.operation_type {
            Operation::Field => Step::new(output, task),
            Operation::File => Step::new(cx.input().clone(), task).with_effects(),
            Operation::Both => Step::new(output, task).with_effects(),
        })
    }
}

impl EnhancedJsonOutput {
    fn unit(&self, mut items: Vec<Json<'static>>) -> Json<'static> {
        if items.len() == 1 && !self.forces_arrays { items.remove(0) } else { Json::Array(items) }
    }

    fn text(&self, json: Json) -> String {
        let json = if self.block_name.is_empty() {
            json
        } else {
            Json::Object(vec![((&*self.block_name).into(), json)])
        };
        json.spelled(if self.is_pretty { Style::Pretty } else { Style::Compact })
    }

    fn members(&self, columns: &[Values], row: usize) -> Result<Members<'static>> {
        let mut members = Members::new();
        for (member, values) in self.fields.iter().zip(columns) {
            let value = match json_of(values, row)? {
                Json::Text(text) if member.json_fragment && text.is_empty() => Json::Null,
                Json::Text(text) if member.json_fragment => parse(&text)
                    .map_err(|error| error.context(format!("the field {:?}", member.name)))?
                    .0
                    .normalised()
                    .into_owned(),
                other => other,
            };
            match (value, member.json_fragment && member.is_without_enclosing) {
                (Json::Object(inner), true) => members.extend(inner),
                (Json::Null, is_bare) if is_bare || member.remove_if_blank => {}
                (_, true) => {
                    return Err(Error::bad_value(format!(
                        "the field {:?} holds no JSON object",
                        member.name
                    )));
                }
                (value, false) => members.push((member.element.clone().into(), value)),
            }
        }
        Ok(members)
    }
}

struct Group {
    key: Members<'static>,
    key_row: Batch,
    items: Vec<Members<'static>>,
}

struct Groups {
    settings: EnhancedJsonOutput,
    keys: Vec<Written>,
    members: Vec<Written>,
    files: Option<Files>,
    charset: Charset,
    group: Option<Group>,
    for_file: Vec<Json<'static>>,
    parts: usize,
}

impl Groups {
    fn close_group(&mut self, out: &mut Output) -> Result<()> {
        let Some(Group { mut key, key_row, items }) = self.group.take() else { return Ok(()) };
        let items = Vec::from_iter(
            (if self.settings.merges { vec![items.concat()] } else { items })
                .into_iter()
                .map(Json::object),
        );
        if self.settings.operation_type != Operation::File {
            let text = self.settings.text(self.settings.unit(items.clone()));
            let size = (!self.settings.json_size_field.is_empty())
                .then(|| Value::Integer(utf16_len(&text) as i64).repeat(ValueType::Integer, 1));
            out.emit(with_text(&key_row, text)?.append(size.transpose()?))?;
        }
        if key.is_empty() {
            return items.into_iter().try_for_each(|item| self.file(item, out));
        }
        key.push((self.settings.output_field.clone().into(), self.settings.unit(items)));
        self.file(Json::object(key), out)
    }

    fn file(&mut self, item: Json<'static>, out: &Output) -> Result<()> {
        self.for_file.extend(self.files.is_some().then_some(item));
        if self.settings.split_after > 0 && self.for_file.len() == self.settings.split_after {
            self.write_file(out)
        } else {
            Ok(())
        }
    }

    fn write_file(&mut self, out: &Output) -> Result<()> {
        let (Some(files), items) = (&mut self.files, std::mem::take(&mut self.for_file)) else {
            return Ok(());
        };
        out.cx().counters().output.add(items.len());
        let text = if items.is_empty() {
            String::new()
        } else {
            self.settings.text(self.settings.unit(items))
        };
        let part =
            if self.settings.split_after > 0 { format!("_{}", self.parts) } else { String::new() };
        self.parts += 1;
        files.write_whole(&files.path(&part)?, &self.charset.encoded(&text), out.cx())
    }
}

impl Stateful for Groups {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let (keys, columns) =
            (Written::read_all(&self.keys, &batch)?, Written::read_all(&self.members, &batch)?);
        let key_rows = Batch::new(
            self.keys.iter().map(|own| own.column.stored(&batch).clone()).collect(),
            batch.len(),
        );
        for row in 0..batch.len() {
            let key = self.settings.keys.iter().zip(&keys).map(|(own, values)| {
                Ok((own.key_field_element.clone().into(), json_of(values, row)?))
            });
            let key = key.collect::<Result<Members>>()?;
            if self.group.as_ref().is_some_and(|own| own.key != key) {
                self.close_group(out)?;
            }
            let item = self
                .settings
                .members(&columns, row)
                .map_err(|error| error.in_data(batch.position(row)))?;
            self.group
                .get_or_insert_with(|| Group {
                    key,
                    key_row: key_rows.slice(row, 1),
                    items: Vec::new(),
                })
                .items
                .push(item);
        }
        if self.settings.operation_type == Operation::File { out.emit(batch) } else { Ok(()) }
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        self.close_group(out)?;
        if self.for_file.is_empty() && (self.parts > 0 || self.settings.only_with_rows) {
            Ok(())
        } else {
            self.write_file(out)
        }
    }
}
