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

pub(crate) use value_field;
