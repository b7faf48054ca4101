//! Hop transforms that work on text.

mod checksum;
mod concat_fields;
mod credit_card;
mod fake_data;
mod field_splitter;
mod fuzzy_match;
mod input;
mod regex_eval;
mod replace_string;
mod rewrite;
mod split_to_rows;
mod string_cut;
mod string_operations;
mod substrings;
mod typed_part;
mod value_mapper;

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<checksum::CheckSum>(&["CheckSum"]),
        Plugin::new::<concat_fields::ConcatFields>(&["ConcatFields"]),
        Plugin::new::<credit_card::CreditCardValidator>(&["CreditCardValidator"]),
        Plugin::new::<fake_data::Fake>(&["Fake"]),
        Plugin::new::<field_splitter::FieldSplitter>(&["FieldSplitter"]),
        Plugin::new::<fuzzy_match::FuzzyMatch>(&["FuzzyMatch"]),
        Plugin::new::<regex_eval::RegexEval>(&["RegexEval"]),
        Plugin::new::<replace_string::ReplaceString>(&["ReplaceString"]),
        Plugin::new::<split_to_rows::SplitFieldToRows>(&["SplitFieldToRows3", "SplitFieldToRows"]),
        Plugin::new::<string_cut::StringCut>(&["StringCut"]),
        Plugin::new::<string_operations::StringOperations>(&["StringOperations"]),
        Plugin::new::<value_mapper::ValueMapper>(&["ValueMapper"]),
    ]
}
