//! Hop's transforms on JSON, YAML, XML, Excel, Avro, Arrow and properties files.

mod arrow_files;
mod avro;
mod excel;
mod file_metadata;
mod json;
mod properties;
mod reading;
mod writing;
mod xml;
mod yaml;

use penstock_hop_pipeline::Plugin;
use penstock_hop_workflow::ActionPlugin;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<arrow_files::DataStreamInput>(&["DataStreamInput"]),
        Plugin::new::<arrow_files::DataStreamOutput>(&["DataStreamOutput"]),
        Plugin::new::<avro::AvroDecode>(&["AvroDecode"]),
        Plugin::new::<avro::AvroEncode>(&["AvroEncode"]),
        Plugin::new::<avro::AvroFileInput>(&["AvroFileInput"]),
        Plugin::new::<avro::AvroOutput>(&["AvroOutput"]),
        Plugin::new::<excel::ExcelInput>(&["ExcelInput"]),
        Plugin::new::<excel::ExcelWriter>(&["TypeExitExcelWriterTransform"]),
        Plugin::new::<file_metadata::FileMetadata>(&["FileMetadataPlugin"]),
        Plugin::new::<json::EnhancedJsonOutput>(&["EnhancedJsonOutput"]),
        Plugin::new::<json::JsonInput>(&["JsonInput"]),
        Plugin::new::<json::JsonNormalizeInput>(&["JsonNormalizeInput"]),
        Plugin::new::<json::JsonOutput>(&["JsonOutput"]),
        Plugin::new::<properties::PropertyOutput>(&["PropertyOutput"]),
        Plugin::new::<xml::AddXml>(&["AddXML"]),
        Plugin::new::<xml::AdvancedXmlOutput>(&["AdvancedXMLOutput"]),
        Plugin::new::<xml::GetXmlData>(&["getXMLData"]),
        Plugin::new::<xml::XmlInputStream>(&["XMLInputStream"]),
        Plugin::new::<xml::XmlJoin>(&["XMLJoin"]),
        Plugin::new::<xml::XmlOutput>(&["XMLOutput"]),
        Plugin::new::<yaml::YamlInput>(&["YamlInput"]),
    ]
}

pub fn actions() -> Vec<ActionPlugin> {
    vec![ActionPlugin::new::<xml::WellFormed>(&["XML_WELL_FORMED"])]
}
