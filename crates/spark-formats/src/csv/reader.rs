//! Makes rows of CSV records.

use arrow::array::ArrayRef;
use penstock_core::{Batch, Error, Output, Result, quoted};
use penstock_files::text::{Chunk, Dialect, Misfit, doubt_total, header_misfit, misfit};
use penstock_spark_values::Field;

use super::Csv;
use super::columns::refuse_nested;
use super::fields::Fields;
use crate::malformed::Malformed;
use crate::scan::{Decoder, Layout, Records};

pub struct Reader {
    pub(super) csv: Csv,
    /// Those that the records have, which are all but the one at `corrupt`.
    stored: Vec<Field>,
    corrupt: Option<usize>,
    /// Whether the fields that are not asked for go unchecked.
    prunes: bool,
    checks_header: bool,
}

impl Csv {
    pub fn reader(self, fields: &[Field]) -> Result<Reader> {
        refuse_nested(fields)?;
        let corrupt = self.policy.corrupt_index(fields)?;
        let mut stored = fields.to_vec();
        if let Some(index) = corrupt {
            stored.remove(index);
        }
        let prunes = self.options.flag("columnPruning", !self.options.flag("multiLine", false)?)?;
        let checks_header = !self.options.flag("enforceSchema", true)?;
        Ok(Reader { csv: self, stored, corrupt, prunes, checks_header })
    }

    /// About a header from which the columns are inferred.
    pub(super) fn doubt_header(&self, records: &Records, first: Option<&Chunk>) -> Option<Error> {
        let (header, position) = records.header.as_ref()?;
        let misfit = header_misfit(header, first?, &self.layout.dialect);
        let doubt = misfit.as_ref().map(warning).or_else(|| {
            let name = self.names(header).into_iter().find(|name| name.trim() != name)?;
            let warning =
                Error::warning(format!("the spaces in {} are part of its name", quoted(&name)));
            Some(warning.hint("set ignoreLeadingWhiteSpace and ignoreTrailingWhiteSpace to true"))
        });
        Some(doubt?.in_data(Some(position.clone())))
    }
}

fn warning(misfit: &Misfit) -> Error {
    misfit.to_warning().hint(match misfit {
        Misfit::HeaderAsData { .. } => {
            "set header to true, and skipRows to the number of lines above the header"
        }
        Misfit::SeparatorNote => "set skipRows to 1, and sep to what follows sep=",
        Misfit::NoHeader => "if the file has no header, set header to false",
        _ => return misfit.to_warning(),
    })
}

impl Reader {
    /// Where in a record the fields at `wanted` are.
    pub(super) fn positions(&self, wanted: &[usize]) -> Vec<usize> {
        let stored = wanted.iter().filter(|&&index| Some(index) != self.corrupt);
        stored
            .map(|&index| index - usize::from(self.corrupt.is_some_and(|at| at < index)))
            .collect()
    }

    /// The columns at `wanted`, of which `fields` has the [`positions`](Self::positions).
    pub(super) fn columns<'a>(
        &self,
        mut fields: Fields<'_>,
        wanted: &[usize],
        malformed: &mut Malformed,
        text: &dyn Fn(usize) -> &'a [u8],
    ) -> Result<Vec<ArrayRef>> {
        let positions = self.positions(wanted);
        let is_pruned = self.prunes && positions.len() < self.stored.len();
        self.check_widths(&fields.counts, is_pruned, malformed);
        let mut columns = Vec::with_capacity(wanted.len());
        for (column, position) in positions.into_iter().enumerate() {
            let field = &self.stored[position];
            let cells = fields.take(column, &field.name, &mut malformed.doubts);
            columns.push(self.csv.convert(cells, field, malformed)?);
        }
        for (at, _) in wanted.iter().enumerate().filter(|(_, own)| Some(**own) == self.corrupt) {
            columns.insert(at, malformed.texts(0..fields.counts.len(), text));
        }
        Ok(columns)
    }

    /// To Spark a record of another width is malformed only if all its fields are asked for.
    fn check_widths(&self, counts: &[usize], is_pruned: bool, malformed: &mut Malformed) {
        let width = self.stored.len();
        for (row, &count) in counts.iter().enumerate().filter(|(_, count)| **count != width) {
            let (key, kept) = match count < width {
                true => ("short rows", "the rest are null"),
                false => ("long rows", "the rest are not read"),
            };
            let problem = || format!("a row has {count} fields, and the table has {width}");
            match is_pruned {
                true => malformed.doubts.doubt(key, row, || {
                    Error::warning(format!("{}, so {kept}", problem()))
                        .hint("check the line, the separator and the quotes")
                }),
                false => malformed.note(row, key, kept, &problem),
            }
        }
    }

    /// A file of one column in which every line has the same other separator.
    fn other_separator(&self, header: Option<&[u8]>, first: &Chunk) -> Option<Misfit> {
        let dialect = &self.csv.layout.dialect;
        let records = || first.records.iter().take(12).map(|record| first.bytes(record));
        let lines = || header.into_iter().chain(records());
        let splits_evenly = |separator: &&str| {
            let other = Dialect { separator: (*separator).to_owned(), ..dialect.clone() };
            let count = lines().next().map_or(0, |line| other.count_fields(line));
            count > 1 && lines().all(|line| other.count_fields(line) == count)
        };
        let is_whole = lines().next().is_some_and(|line| dialect.count_fields(line) == 1);
        let likely = [";", "\t", "|", ","].into_iter().find(splits_evenly).filter(|_| is_whole)?;
        Some(Misfit::Separator { set: dialect.separator.clone(), likely })
    }

    fn other_header(&self, header: &[u8]) -> Option<String> {
        let (titles, width) = (self.csv.names(header), self.stored.len());
        let key = |name: &str| if self.checks_header { name } else { name.trim() }.to_lowercase();
        let differs = |(title, field): &(&String, &Field)| key(title) != key(&field.name);
        match titles.iter().zip(&self.stored).find(differs) {
            Some((title, field)) => {
                Some(format!("the header has {} where the table has {}", quoted(title), field.name))
            }
            None => (titles.len() != width).then(|| {
                format!("the header has {} columns, and the table has {width}", titles.len())
            }),
        }
    }
}

impl Decoder for Reader {
    fn layout(&self) -> &Layout {
        &self.csv.layout
    }

    fn check_start(&self, header: Option<&[u8]>, first: &Chunk) -> Result<Option<Error>> {
        const HINT: &str = "columns are taken by position, unless matchHeaders is true";
        self.csv.refuse_wide(header.unwrap_or_default(), None)?;
        let difference = header.and_then(|header| self.other_header(header));
        if let Some(difference) = difference.as_ref().filter(|_| self.checks_header) {
            return Err(Error::bad_value(difference).condition("FAILED_READ_FILE").hint(HINT));
        }
        let names = Vec::from_iter(self.stored.iter().map(|field| field.name.clone()));
        let misfit = misfit(header, first, &names, &self.csv.layout.dialect);
        Ok(match misfit.or_else(|| self.other_separator(header, first)) {
            Some(misfit) => Some(warning(&misfit)),
            None => difference.map(|difference| Error::warning(difference).hint(HINT)),
        })
    }

    fn decode(&self, chunk: Chunk, wanted: &[usize], out: &mut Output<'_>) -> Result<Batch> {
        let len = chunk.records.len();
        let records = Batch::new(Vec::new(), len).located(chunk.locator());
        let mut malformed = Malformed::new(self.csv.policy.mode, len);
        let separator = self.csv.syntax.separator.as_bytes();
        for (row, record) in chunk.records.iter().enumerate() {
            if chunk.bytes(record).iter().all(|byte| separator.contains(byte)) {
                malformed.doubts.doubt("empty rows", row, || {
                    Error::warning("a line holds only separators, and gives a row of nulls")
                        .hint("spreadsheets save empty rows like this; filter them out")
                });
            }
        }
        doubt_total(&chunk, &self.csv.layout.dialect, &mut malformed.doubts);
        // Which records are malformed cannot be told from no field.
        let only_corrupt = self.corrupt.is_some_and(|index| wanted == [index]);
        let mut read = wanted.to_vec();
        if only_corrupt {
            let all = 0..self.stored.len() + usize::from(self.corrupt.is_some());
            read.extend(all.filter(|index| !wanted.contains(index)));
        }
        let texts = self.corrupt.map(|_| chunk.share());
        let text = |row: usize| texts.as_ref().map_or(&[][..], |own| own.bytes(&own.records[row]));
        let positions = self.positions(&read);
        let fields = self.csv.fields_of_chunk(chunk, &positions, &mut malformed.doubts);
        let mut columns = self.columns(fields, &read, &mut malformed, &text)?;
        columns.truncate(wanted.len());
        malformed.settle(&records, records.with_columns(columns), 0..len, out)
    }
}
