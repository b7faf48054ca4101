//! Check if XML files are well-formed

use penstock_core::{Error, Result};
use penstock_documents::xml::Events;
use penstock_hop_pipeline::Outcome;
use penstock_hop_pipeline::file_list::{FileEntry, FileList, Kinds, ListedFile, Masks};
use penstock_hop_values::{Value, Zone};
use penstock_hop_workflow::{Action, ActionContext};
use penstock_transforms_files::input_files;
use schemars::JsonSchema;
use serde::Deserialize;

/// Checks that files are well-formed XML. Lines written counts the good ones, and lines rejected the others.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WellFormed {
    /// The files and folders.
    #[serde(rename = "fields/field")]
    sources: Vec<Source>,
    /// Takes them from the first two fields of the result rows.
    arg_from_previous: bool,
    /// Looks into the folders' folders too.
    include_subfolders: bool,
    /// `success_if_no_errors`, `success_when_at_least` so many are good, or
    /// `success_if_bad_formed_files_less`.
    success_condition: String,
    /// That number; 10 by default.
    #[serde(rename = "nr_errors_less_than")]
    threshold: String,
    /// Adds `all_filenames`, `only_well_formed_filenames` or `only_bad_formed_filenames` to the
    /// result files.
    resultfilenames: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "XmlSource")]
struct Source {
    /// A file or a folder.
    source_filefolder: String,
    /// A regular expression for the names within the folder.
    wildcard: String,
}

impl Action for WellFormed {
    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let (mut good, mut bad, mut missing) = (0, 0, 0);
        for [name, mask] in self.sources(outcome)? {
            let files = self.files(cx, &name, &mask).unwrap_or_else(|error| {
                cx.report(error);
                missing += 1;
                Vec::new()
            });
            for file in files {
                cx.run.check()?;
                let is_good = read_through(&file)
                    .map_err(|error| {
                        cx.report(Error::warning(format!("{file}: {}", error.message)))
                    })
                    .is_ok();
                *if is_good { &mut good } else { &mut bad } += 1;
                if self.resultfilenames
                    != if is_good {
                        "only_bad_formed_filenames"
                    } else {
                        "only_well_formed_filenames"
                    }
                {
                    cx.add_result_file(outcome, file.path);
                }
            }
        }
        let threshold = cx.number("number of files", &self.threshold)?.unwrap_or(10);
        let succeeds = match &*self.success_condition {
            "success_when_at_least" => good >= threshold,
            "success_if_bad_formed_files_less" => bad < threshold,
            _ => bad + missing == 0,
        };
        (outcome.lines_written, outcome.lines_rejected, outcome.errors) =
            (good, bad, if succeeds { 0 } else { bad + missing });
        Ok(succeeds)
    }
}

impl WellFormed {
    fn sources(&self, outcome: &Outcome) -> Result<Vec<[String; 2]>> {
        if !self.arg_from_previous {
            return Ok(self
                .sources
                .iter()
                .map(|own| [own.source_filefolder.clone(), own.wildcard.clone()])
                .collect());
        }
        let rows = outcome
            .rows
            .batches
            .iter()
            .flat_map(|batch| (0..batch.len()).map(move |row| (batch, row)));
        rows.map(|(batch, row)| {
            let text = |at: usize| match outcome
                .rows
                .schema
                .get(at)
                .map(|field| Value::at(batch.column(at), field.stored_kind(), row))
                .transpose()?
            {
                None | Some(Value::Null) => Ok::<_, Error>(String::new()),
                Some(value) => Ok(value.to_java_string(Zone::UTC)),
            };
            Ok([text(0)?, text(1)?])
        })
        .collect()
    }

    fn files(&self, cx: &ActionContext, name: &str, mask: &str) -> Result<Vec<ListedFile>> {
        let (name, masks, mut list) =
            (cx.resolve(name)?, Masks::new(&cx.resolve(mask)?, "")?, FileList::default());
        let place = input_files::named(&name)?;
        if !place.is_folder() {
            return input_files::size(&place).map(|_| vec![place]);
        }
        list.add(
            &FileEntry {
                name,
                mask: ".*".to_owned(),
                subfolders: self.include_subfolders,
                ..FileEntry::default()
            },
            Kinds::Files,
            None,
        )?;
        list.files.retain(|own| {
            [own.uri(), own.short_name()].iter().any(|name| masks.accept(name).unwrap_or(false))
        });
        Ok(list.files)
    }
}

fn read_through(file: &ListedFile) -> Result<()> {
    let mut events = Events::of_bytes(input_files::open(file)?);
    while events.read()?.is_some() {}
    Ok(())
}
