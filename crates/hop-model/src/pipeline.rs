//! A `.hpl` file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{Error, Position, Result, quoted};
use uuid::Uuid;

use crate::definition::{Definition, Spellings, save, set_file_variables, string};
use crate::xml::read_text;
use crate::{Element, Parameter, Variables};

#[derive(Clone, Debug)]
pub struct PipelineFile {
    /// Absolute.
    pub path: PathBuf,
    /// The path as messages show it.
    pub file: Arc<str>,
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub transforms: Vec<TransformEntry>,
    pub hops: Vec<PipelineHop>,
    pub error_handling: Vec<ErrorHandling>,
    /// The whole file, as it was read.
    pub root: Element,
}

#[derive(Clone, Debug)]
pub struct TransformEntry {
    pub name: String,
    /// The plugin id, as written.
    pub plugin: String,
    pub position: Position,
    /// Whether rows are dealt out over the outgoing hops, rather than copied to each.
    pub distribute: bool,
    /// May hold a variable.
    pub copies: String,
    pub partitioning: Partitioning,
    pub element: Element,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Partitioning {
    pub method: PartitionMethod,
    pub schema_name: String,
    pub field_name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PartitionMethod {
    #[default]
    None,
    /// A row goes to the partition that the remainder of a field names.
    Mod,
    /// Every row goes to every partition.
    Mirror,
}

/// Its ends are spelt as the transforms spell their names, if those exist.
#[derive(Clone, Debug)]
pub struct PipelineHop {
    pub from: String,
    pub to: String,
    pub enabled: bool,
    pub position: Position,
}

/// Marks the hop from `source` to `target` as an error hop.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ErrorHandling {
    pub source: String,
    pub target: String,
    pub enabled: bool,
    pub count_field: String,
    pub description_field: String,
    pub fields_field: String,
    pub code_field: String,
    pub max_errors: String,
    pub max_percent: String,
    pub min_rows: String,
}

impl PipelineFile {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path)?, path)
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let definition = Definition::parse(text, path, "pipeline")?;
        let name = definition.name(definition.root.child("info"));
        let Definition { path, file, root } = definition;
        let transforms: Vec<_> =
            root.children("transform").map(TransformEntry::read).collect::<Result<_>>()?;
        let names = Spellings::new(transforms.iter().map(|transform| transform.name.as_str()));
        let hops = root.children("order/hop").map(|hop| PipelineHop {
            from: names.at(hop, "from"),
            to: names.at(hop, "to"),
            enabled: hop.flag("enabled").unwrap_or(true),
            position: hop.position(),
        });
        let errors = root.children("transform_error_handling/error");
        Ok(Self {
            path,
            file,
            name,
            parameters: Parameter::read_all(&root, "info/parameters/parameter"),
            hops: hops.collect(),
            error_handling: errors.map(|error| ErrorHandling::read(error, &names)).collect(),
            transforms,
            root,
        })
    }

    /// The transform of this name. Letter case counts only between two that differ in nothing else.
    pub fn transform(&self, name: &str) -> Option<&TransformEntry> {
        let lower = name.to_lowercase();
        let exact = self.transforms.iter().find(|entry| entry.name == name);
        exact.or_else(|| self.transforms.iter().find(|entry| entry.name.to_lowercase() == lower))
    }

    /// Sets `Internal.Pipeline.*`, with a new id for this run, and `Internal.Entry.Current.Folder`.
    pub fn set_internal_variables(&self, variables: &mut Variables) {
        variables.set("Internal.Pipeline.Name", &self.name);
        variables.set("Internal.Pipeline.ID", Uuid::new_v4().to_string());
        let (name, folder) =
            ("Internal.Pipeline.Filename.Name", "Internal.Pipeline.Filename.Directory");
        set_file_variables(&self.path, name, folder, variables);
    }

    /// The file as it was read, but for edits to `root` and to the transforms' elements.
    pub fn to_xml(&self) -> String {
        save(&self.root, "transform", self.transforms.iter().map(|entry| &entry.element))
    }
}

impl TransformEntry {
    fn read(element: &Element) -> Result<Self> {
        let (name, position) = (string(element, "name"), element.position());
        Ok(Self {
            plugin: string(element, "type").trim().to_owned(),
            distribute: element.flag("distribute").unwrap_or(true),
            copies: element.text("copies").unwrap_or("1").to_owned(),
            partitioning: Partitioning::read(element).map_err(|e| e.within(&name, &position))?,
            element: element.clone(),
            name,
            position,
        })
    }
}

impl Partitioning {
    fn read(transform: &Element) -> Result<Self> {
        let written = transform.text("partitioning/method").unwrap_or_default();
        let method = match written.trim().to_ascii_lowercase().as_str() {
            "" | "none" => PartitionMethod::None,
            "modpartitioner" | "mod" | "remainder of division" => PartitionMethod::Mod,
            "mirror" | "mirror to all partitions" => PartitionMethod::Mirror,
            _ => {
                let message = format!("the partitioning method {}", quoted(written));
                return Err(Error::unsupported(message));
            }
        };
        Ok(Self {
            method,
            schema_name: string(transform, "partitioning/schema_name"),
            field_name: string(transform, "partitioning/field_name"),
        })
    }
}

impl ErrorHandling {
    fn read(error: &Element, names: &Spellings) -> Self {
        Self {
            source: names.at(error, "source_transform"),
            target: names.at(error, "target_transform"),
            enabled: error.flag("is_enabled").unwrap_or(false),
            count_field: string(error, "nr_valuename"),
            description_field: string(error, "descriptions_valuename"),
            fields_field: string(error, "fields_valuename"),
            code_field: string(error, "codes_valuename"),
            max_errors: string(error, "max_errors"),
            max_percent: string(error, "max_pct_errors"),
            min_rows: string(error, "min_pct_rows"),
        }
    }
}
