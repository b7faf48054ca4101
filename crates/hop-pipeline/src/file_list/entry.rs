//! One line of a list of files, as it is stored.

use penstock_core::{Error, Result, quoted};
use penstock_hop_model::Element;
use penstock_masks::JavaRegex;
use schemars::JsonSchema;
use serde::Deserialize;

const TAGS: [&str; 5] =
    ["name", "filemask", "exclude_filemask", "file_required", "include_subfolders"];

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileEntry {
    /// A file, or a folder to look in.
    #[schemars(extend("inject" = "FILENAME"))]
    pub name: String,
    /// A regular expression that the whole name of a file in the folder must match.
    #[serde(rename = "filemask")]
    #[schemars(extend("inject" = "FILEMASK"))]
    pub mask: String,
    /// A regular expression for the names to leave out.
    #[serde(rename = "exclude_filemask")]
    #[schemars(extend("inject" = "EXCLUDE_FILEMASK"))]
    pub exclude_mask: String,
    /// Fails if this line finds nothing.
    #[serde(rename = "file_required")]
    #[schemars(extend("inject" = "FILE_REQUIRED"))]
    pub required: bool,
    /// Also looks in the folders below, at any depth.
    #[serde(rename = "include_subfolders")]
    #[schemars(extend("inject" = "INCLUDE_SUBFOLDERS"))]
    pub subfolders: bool,
}

impl FileEntry {
    /// With the variables in its name and masks replaced.
    pub fn resolved(&self, resolve: impl Fn(&str) -> String) -> Self {
        Self {
            name: resolve(&self.name),
            mask: resolve(&self.mask),
            exclude_mask: resolve(&self.exclude_mask),
            ..*self
        }
    }
}

/// Gives each entry a `<file>` of its own within the tag `parent`, or at the top if that is `None`.
/// Older versions keep all entries in one `<file>`, beside other settings, which stay there.
pub fn upgrade(element: &mut Element, parent: Option<&str>) {
    let mut entries = Vec::new();
    for old in element.children_mut("file") {
        let mut columns = TAGS.map(|tag| old.remove(tag).into_iter());
        for _ in 0..columns[0].len() {
            let mut entry = Element::new("file");
            columns.iter_mut().filter_map(Iterator::next).for_each(|setting| entry.push(setting));
            entries.push(entry);
        }
    }
    element.elements_mut().retain(|old| !old.is("file") || !old.elements().is_empty());
    for entry in entries {
        match parent {
            Some(parent) => element.ensure(parent).push(entry),
            None => element.push(entry),
        }
    }
}

/// Which names in a folder count. An empty mask takes all, and an empty exclusion leaves none out.
pub struct Masks {
    include: Option<JavaRegex>,
    exclude: Option<JavaRegex>,
}

impl Masks {
    pub fn new(include: &str, exclude: &str) -> Result<Self> {
        let compile = |mask: &str| {
            (!mask.is_empty()).then(|| JavaRegex::new(mask)).transpose().map_err(|cause| {
                Error::invalid(format!("the mask {} matches no file: {cause}", quoted(mask)))
                    .hint(r"a mask is a regular expression: write .*\.csv for *.csv")
            })
        };
        Ok(Self { include: compile(include)?, exclude: compile(exclude)? })
    }

    pub fn accept(&self, name: &str) -> Result<bool> {
        let matches = |mask: &Option<JavaRegex>| {
            mask.as_ref().map(|mask| mask.matches(name)).transpose().map_err(Error::failed)
        };
        Ok(matches(&self.include)? != Some(false) && matches(&self.exclude)? != Some(true))
    }
}
