//! A `.hwf` file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{Position, Result};
use uuid::Uuid;

use crate::definition::{Definition, Spellings, save, set_file_variables, string};
use crate::xml::read_text;
use crate::{Element, Parameter, Variables};

#[derive(Clone, Debug)]
pub struct WorkflowFile {
    /// Absolute.
    pub path: PathBuf,
    /// The path as messages show it.
    pub file: Arc<str>,
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub actions: Vec<ActionEntry>,
    pub hops: Vec<WorkflowHop>,
    /// The whole file, as it was read.
    pub root: Element,
}

#[derive(Clone, Debug)]
pub struct ActionEntry {
    pub name: String,
    /// The plugin id, as written.
    pub plugin: String,
    pub position: Position,
    /// Whether the actions that follow this one run at the same time.
    pub parallel: bool,
    pub element: Element,
}

/// Its ends are spelt as the actions spell their names, if those exist.
#[derive(Clone, Debug)]
pub struct WorkflowHop {
    pub from: String,
    pub to: String,
    pub enabled: bool,
    /// The result on which the hop is followed, unless it is unconditional.
    pub evaluation: bool,
    pub unconditional: bool,
    pub position: Position,
}

impl WorkflowFile {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path)?, path)
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let definition = Definition::parse(text, path, "workflow")?;
        let name = definition.name(Some(&definition.root));
        let Definition { path, file, root } = definition;
        let actions: Vec<_> = root.children("actions/action").map(ActionEntry::read).collect();
        let names = Spellings::new(actions.iter().map(|action| action.name.as_str()));
        let hops = root.children("hops/hop").map(|hop| WorkflowHop {
            from: names.at(hop, "from"),
            to: names.at(hop, "to"),
            enabled: hop.flag("enabled").unwrap_or(true),
            evaluation: hop.flag("evaluation").unwrap_or(true),
            unconditional: hop.flag("unconditional").unwrap_or(false),
            position: hop.position(),
        });
        let parameters = Parameter::read_all(&root, "parameters/parameter");
        Ok(Self { path, file, name, parameters, hops: hops.collect(), actions, root })
    }

    /// Sets `Internal.Workflow.*`, with a new id for this run, and `Internal.Entry.Current.Folder`.
    pub fn set_internal_variables(&self, variables: &mut Variables) {
        variables.set("Internal.Workflow.Name", &self.name);
        variables.set("Internal.Workflow.ID", Uuid::new_v4().to_string());
        let (name, folder) =
            ("Internal.Workflow.Filename.Name", "Internal.Workflow.Filename.Folder");
        set_file_variables(&self.path, name, folder, variables);
    }

    /// The file as it was read, but for edits to `root` and to the actions' elements.
    pub fn to_xml(&self) -> String {
        save(&self.root, "actions/action", self.actions.iter().map(|entry| &entry.element))
    }
}

impl ActionEntry {
    fn read(element: &Element) -> Self {
        Self {
            name: string(element, "name"),
            plugin: string(element, "type").trim().to_owned(),
            position: element.position(),
            parallel: element.flag("parallel").unwrap_or(false),
            element: element.clone(),
        }
    }
}
