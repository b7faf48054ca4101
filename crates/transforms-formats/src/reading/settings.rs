//! The settings that the readers have in common.

/// Declares the settings of a field to read, with the injection keys of its ten common ones.
macro_rules! value_field {
    ($own:ident [$name:literal $kind:literal $format:literal $length:literal $precision:literal
        $currency:literal $decimal:literal $group:literal $trim:literal $repeat:literal]
        { $($more:tt)* }) => {
        #[derive(Default, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default)]
        struct $own {
            /// The name of the new field.
            #[schemars(extend("inject" = $name))]
            name: String,
            /// Its type.
            #[serde(rename = "type")]
            #[schemars(extend("inject" = $kind))]
            kind: penstock_hop_values::ValueType,
            /// The mask of a number or a date.
            #[schemars(extend("inject" = $format))]
            format: String,
            /// Its length.
            #[schemars(extend("inject" = $length))]
            length: Option<i32>,
            /// Its precision.
            #[schemars(extend("inject" = $precision))]
            precision: Option<i32>,
            /// The currency symbol.
            #[schemars(extend("inject" = $currency))]
            currency: String,
            /// The decimal symbol.
            #[schemars(extend("inject" = $decimal))]
            decimal: String,
            /// The grouping symbol.
            #[schemars(extend("inject" = $group))]
            group: String,
            /// Where white space is removed from a text.
            #[schemars(extend("inject" = $trim))]
            trim_type: penstock_hop_values::Trim,
            /// Replaces a missing value with that of the row before.
            #[schemars(extend("inject" = $repeat))]
            repeat: bool,
            $($more)*
        }

        impl $own {
            fn part(&self, cx: &penstock_hop_pipeline::PlanContext) -> crate::reading::Part {
                let kind = self.kind.or(penstock_hop_values::ValueType::String);
                let field = penstock_hop_values::Field::new(cx.resolve(&self.name), kind)
                    .with_length(self.length.unwrap_or(-1), self.precision.unwrap_or(-1))
                    .with_mask(&self.format)
                    .with_symbols(&self.decimal, &self.group, &self.currency)
                    .with_trim(self.trim_type);
                crate::reading::Part { repeats: self.repeat, ..crate::reading::Part::cell(field) }
            }
        }
    };
}

/// Declares a reader's settings, with those for the fields that describe its files.
macro_rules! with_file_facts {
    ($(#[$about:meta])* pub struct $own:ident { $($settings:tt)* }) => {
        $(#[$about])*
        #[derive(Default, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default)]
        pub struct $own {
            $($settings)*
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

        impl $own {
            fn facts(&self, cx: &penstock_hop_pipeline::PlanContext) -> Vec<crate::reading::Part> {
                use penstock_transforms_files::input_files::Fact;
                let facts = [
                    (Fact::ShortName, &self.short_name),
                    (Fact::Extension, &self.extension),
                    (Fact::Folder, &self.folder),
                    (Fact::Size, &self.size),
                    (Fact::Hidden, &self.hidden),
                    (Fact::Modified, &self.modified),
                    (Fact::Uri, &self.uri),
                    (Fact::RootUri, &self.root_uri),
                ];
                let named = facts.into_iter().filter(|(_, name)| !name.is_empty());
                named.map(|(fact, name)| crate::reading::Part::fact(fact, cx.resolve(name))).collect()
            }
        }
    };
}

pub(crate) use {value_field, with_file_facts};
