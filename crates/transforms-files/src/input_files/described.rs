//! The settings for the fields that describe a reader's files.

use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::Field;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Fact;

const TEXT_LENGTH: i32 = 100;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileFacts {
    /// Adds this field with the file's name without its folder.
    #[serde(rename = "shortFileFieldName")]
    #[schemars(extend("inject" = "FILE_SHORT_FILE_FIELDNAME"))]
    short_name: String,
    /// Adds this field with the file's extension.
    #[serde(rename = "extensionFieldName")]
    #[schemars(extend("inject" = "FILE_EXTENSION_FIELDNAME"))]
    extension: String,
    /// Adds this field with the file's folder.
    #[serde(rename = "pathFieldName")]
    #[schemars(extend("inject" = "FILE_PATH_FIELDNAME"))]
    folder: String,
    /// Adds this field with the file's size in bytes.
    #[serde(rename = "sizeFieldName")]
    #[schemars(extend("inject" = "FILE_SIZE_FIELDNAME"))]
    size: String,
    /// Adds this field, which says whether the file is hidden.
    #[serde(rename = "hiddenFieldName")]
    #[schemars(extend("inject" = "FILE_HIDDEN_FIELDNAME"))]
    hidden: String,
    /// Adds this field with the time of the file's last change.
    #[serde(rename = "lastModificationTimeFieldName")]
    #[schemars(extend("inject" = "FILE_LAST_MODIFICATION_FIELDNAME"))]
    modified: String,
    /// Adds this field with the file's URI.
    #[serde(rename = "uriNameFieldName")]
    #[schemars(extend("inject" = "FILE_URI_FIELDNAME"))]
    uri: String,
    /// Adds this field with the URI of the file system's root.
    #[serde(rename = "rootUriNameFieldName")]
    #[schemars(extend("inject" = "FILE_ROOT_URI_FIELDNAME"))]
    root_uri: String,
}

impl FileFacts {
    pub fn fields(&self, cx: &PlanContext) -> Vec<(Fact, Field)> {
        let all = [
            (Fact::ShortName, &self.short_name),
            (Fact::Extension, &self.extension),
            (Fact::Folder, &self.folder),
            (Fact::Size, &self.size),
            (Fact::Hidden, &self.hidden),
            (Fact::Modified, &self.modified),
            (Fact::Uri, &self.uri),
            (Fact::RootUri, &self.root_uri),
        ];
        let named = all.into_iter().filter(|(_, name)| !name.trim().is_empty());
        named.map(|(fact, name)| (fact, fact.field(cx.resolve(name), TEXT_LENGTH))).collect()
    }
}
