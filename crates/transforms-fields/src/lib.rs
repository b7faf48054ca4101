//! Hop transforms that generate rows and compute fields.

mod coalesce;
mod constant;
mod data_grid;
mod declared;
mod fields_change_sequence;
mod get_variable;
mod if_null;
mod null_if;
mod planning;
mod random_value;
mod row_generator;
mod select_values;
mod sequence;
mod set_value_constant;
mod set_value_field;
mod system_info;

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<coalesce::Coalesce>(&["Coalesce"]),
        Plugin::new::<constant::Constant>(&["Constant"]),
        Plugin::new::<data_grid::DataGrid>(&["DataGrid"]),
        Plugin::new::<fields_change_sequence::FieldsChangeSequence>(&["FieldsChangeSequence"]),
        Plugin::new::<get_variable::GetVariable>(&["GetVariable"]),
        Plugin::new::<if_null::IfNull>(&["IfNull"]),
        Plugin::new::<null_if::NullIf>(&["NullIf"]),
        Plugin::new::<random_value::RandomValue>(&["RandomValue"]),
        Plugin::new::<row_generator::RowGenerator>(&["RowGenerator"]),
        Plugin::new::<select_values::SelectValues>(&["SelectValues"]),
        Plugin::new::<sequence::Sequence>(&["Sequence"]),
        Plugin::new::<set_value_constant::SetValueConstant>(&["SetValueConstant"]),
        Plugin::new::<set_value_field::SetValueField>(&["SetValueField"]),
        Plugin::new::<system_info::SystemInfo>(&["SystemInfo"]),
    ]
}
