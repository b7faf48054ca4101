//! A reader's options.

use std::collections::BTreeMap;

use penstock_core::{Error, Result, closest, quoted};
use penstock_files::charset::Charset;
use serde::{Deserialize, Serialize};

use crate::Format;

/// Collect it from pairs of a name, in any letter case, and a value.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
pub struct Options(BTreeMap<String, String>);

impl<K: AsRef<str>, V: Into<String>> FromIterator<(K, V)> for Options {
    fn from_iter<T: IntoIterator<Item = (K, V)>>(pairs: T) -> Self {
        Self(pairs.into_iter().map(|(k, v)| (k.as_ref().to_lowercase(), v.into())).collect())
    }
}

/// Options that change the result and are not implemented, with the values that ask for nothing.
const REFUSED: [(&str, &[&str]); 19] = [
    ("badRecordsPath", &[]),
    ("charToEscapeQuoteEscaping", &[""]),
    ("cleanSource", &["off"]),
    ("datetimeRebaseMode", &["corrected", "exception"]),
    ("ignoreCorruptFiles", &["false"]),
    ("ignoreInvalidPartitionPaths", &["false"]),
    ("int96RebaseMode", &["corrected", "exception"]),
    ("locale", &["en-US"]),
    ("maxCharsPerColumn", &["-1"]),
    ("maxFileAge", &[]),
    ("maxNestingDepth", &[]),
    ("maxNumLen", &[]),
    ("maxStringLen", &[]),
    ("partitionColumns", &[]),
    ("readerCaseSensitive", &["true"]),
    ("rescuedDataColumn", &[]),
    ("schemaEvolutionMode", &["none", "addNewColumns"]),
    ("singleVariantColumn", &[]),
    ("unescapedQuoteHandling", &["STOP_AT_DELIMITER"]),
];

/// These lists also hold the options that only pace a stream, tune Spark or serve writers.
const FOR_ALL: &str = "path basePath recursiveFileLookup pathGlobFilter modifiedAfter \
    modifiedBefore timeZone ignoreMissingFiles mergeSchema compression codec maxFilesPerTrigger \
    maxBytesPerTrigger latestFirst";
const FOR_CSV_AND_JSON: &str = "mode columnNameOfCorruptRecord dateFormat timestampFormat \
    timestampNTZFormat enableDateTimeParsingFallback multiLine lineSep encoding charset \
    samplingRatio inferSchema";
const FOR_CSV: &str = "header sep delimiter quote escape comment nullValue emptyValue nanValue \
    positiveInf negativeInf ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace preferDate \
    enforceSchema columnPruning skipRows maxColumns inputBufferSize quoteAll escapeQuotes \
    extension matchHeaders";
const FOR_JSON: &str = "primitivesAsString prefersDecimal inferTimestamp dropFieldIfAllNull \
    allowComments allowUnquotedFieldNames allowSingleQuotes allowNumericLeadingZeros \
    allowNonNumericNumbers allowBackslashEscapingAnyCharacter allowUnquotedControlChars \
    ignoreNullFields";
const FOR_DOCUMENTS: &str = "mode inferSchema dateFormat timestampFormat timestampNTZFormat";
const FOR_TEXT: &str = "wholetext lineSep";

impl Options {
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&name.to_lowercase()).map(String::as_str)
    }

    /// The options that still apply once a document's records are JSON lines.
    pub(crate) fn for_converted_records(&self) -> Self {
        FOR_DOCUMENTS
            .split(' ')
            .chain(["timeZone"])
            .filter_map(|name| Some((name, self.get(name)?)))
            .collect()
    }

    pub(crate) fn take(&mut self, name: &str) -> Option<String> {
        self.0.remove(&name.to_lowercase())
    }

    pub(crate) fn set_default(&mut self, name: &str, value: &str) {
        self.0.entry(name.to_lowercase()).or_insert_with(|| value.to_owned());
    }

    pub(crate) fn text(&self, name: &str, default: &str) -> String {
        self.get(name).unwrap_or(default).to_owned()
    }

    pub(crate) fn flag(&self, name: &str, default: bool) -> Result<bool> {
        let Some(value) = self.get(name) else { return Ok(default) };
        value.to_lowercase().parse().map_err(|_| self.invalid(name, "true or false"))
    }

    /// An empty value is no character.
    pub(crate) fn character(&self, name: &str, default: Option<u8>) -> Result<Option<u8>> {
        let Some(value) = self.get(name) else { return Ok(default) };
        match value.as_bytes() {
            [] | [0] => Ok(None),
            &[only] => Ok(Some(only)),
            _ if value.chars().count() == 1 => {
                Err(Error::unsupported(format!("a character beyond ASCII as the option {name}")))
            }
            _ => Err(self
                .invalid(name, "one character")
                .condition("OPTION_VALUE_EXCEEDS_ONE_CHARACTER")),
        }
    }

    pub(crate) fn charset(&self) -> Result<Charset> {
        Charset::named(self.get("encoding").or(self.get("charset")).unwrap_or_default())
    }

    pub(crate) fn invalid(&self, name: &str, wanted: &str) -> Error {
        let value = quoted(self.get(name).unwrap_or_default());
        Error::invalid(format!("the option {name} must be {wanted}, not {value}"))
    }

    pub(crate) fn refuse_unimplemented(&self) -> Result<()> {
        for (name, harmless) in REFUSED {
            if let Some(value) = self.get(name)
                && !harmless.iter().any(|own| own.eq_ignore_ascii_case(value))
            {
                return Err(Error::unsupported(format!("the option {name} = {}", quoted(value))));
            }
        }
        Ok(())
    }

    /// A warning for each option that `format` does not have. Spark ignores them silently.
    pub(crate) fn unknown(&self, format: Format) -> Vec<Error> {
        let own: &[&str] = match format {
            Format::Csv => &[FOR_ALL, FOR_CSV_AND_JSON, FOR_CSV],
            Format::Json => &[FOR_ALL, FOR_CSV_AND_JSON, FOR_JSON],
            Format::Parquet | Format::Avro => &[FOR_ALL],
            Format::Text => &[FOR_ALL, FOR_TEXT],
            Format::Excel => &[FOR_ALL, FOR_DOCUMENTS, "header headerRows dataAddress"],
            Format::Xml => {
                &[FOR_ALL, FOR_DOCUMENTS, "rowTag attributePrefix valueTag excludeAttribute"]
            }
        };
        let known = || own.iter().flat_map(|list| list.split(' ')).chain(REFUSED.map(|own| own.0));
        let warn = |name: &String| {
            let warning = Error::warning(format!("{} has no option {name}", format.name()));
            match closest(name, known()) {
                Some(likely) => warning.hint(format!("did you mean {likely}?")),
                None => warning.hint("it has no effect"),
            }
        };
        let is_unknown = |name: &&String| !known().any(|own| own.eq_ignore_ascii_case(name));
        self.0.keys().filter(is_unknown).map(warn).collect()
    }
}
