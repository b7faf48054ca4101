//! Chooses input versions that agree with each other.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    CatalogVersion, CatalogVersions, Dependency, InputVersion, Mode, OutputVersion, ProcessingType,
    Refusal, Result, Version,
};

pub const MOST_TRIES: usize = 10_000;

/// What the catalogs of one pipeline version hold.
#[derive(Default)]
pub struct History {
    /// The output's latest version.
    pub output: Option<CatalogVersion>,
    /// By input id, the versions to choose from, newest first. None is older than the last processed.
    pub inputs: BTreeMap<String, Vec<CatalogVersion>>,
}

/// Either a choice, or why there is none.
type Choice<T> = std::result::Result<T, String>;

impl History {
    /// The newest consistent set.
    pub fn resolve(&self, version: &Version, full_refresh: bool) -> Choice<CatalogVersions> {
        let newest = self.newest()?;
        let Some(conflict) = conflict(version, &newest) else {
            return Ok(self.describe(&newest, full_refresh));
        };
        let mut search = Search { version, history: self, chosen: Vec::new(), tries: 0 };
        search.extend().then(|| self.describe(&search.chosen, full_refresh)).ok_or(conflict)
    }

    /// The newest of each input, whether they agree or not.
    pub fn unresolved(&self, full_refresh: bool) -> Choice<CatalogVersions> {
        Ok(self.describe(&self.newest()?, full_refresh))
    }

    /// Why a job on `set` would do nothing new, if it would not.
    pub fn staleness(&self, version: &Version, set: &CatalogVersions) -> Option<String> {
        let is_own = self.output.as_ref().is_some_and(|own| own.version_id == Some(version.id));
        let is_same = |input: &InputVersion| input.processing_type == ProcessingType::NoChanges;
        (is_own && set.input_catalogs.values().all(is_same)).then(|| {
            let conflict = self.newest().ok().and_then(|newest| conflict(version, &newest));
            conflict.map_or("no changes".to_owned(), |conflict| format!("waiting: {conflict}"))
        })
    }

    /// Checks a set that a request gives. The history must hold the versions that it names.
    pub fn check(&self, version: &Version, set: &CatalogVersions, is_lenient: bool) -> Result<()> {
        const INPUTS: &str = "catalogVersions.inputCatalogs";
        let bound = &version.settings.input_catalogs;
        if !set.input_catalogs.keys().eq(bound.keys()) {
            let ids = Vec::from_iter(bound.keys().cloned()).join(", ");
            return Err(Refusal::invalid(INPUTS, format!("it must have the ids [{ids}]")));
        }
        let (base, latest) = (set.output_catalog.base_version, self.base_version());
        if base.is_some() && base != latest {
            let latest = latest.map_or("none".to_owned(), |number| number.to_string());
            let message = format!("the output's latest version is {latest}");
            let refusal = Refusal::conflict("stale_base_version", message);
            return Err(refusal.at("catalogVersions.outputCatalog.baseVersion"));
        }
        let mut chosen = Vec::new();
        for (id, input) in &set.input_catalogs {
            let refuse =
                |name, message| Refusal::invalid(&format!("{INPUTS}.{id}.{name}"), message);
            let find = |name, number| {
                let missing = || refuse(name, format!("{} has no version {number}", bound[id]));
                self.version(id, number).ok_or_else(missing)
            };
            chosen.push((id.as_str(), find("version", input.version)?));
            match (input.processing_type, input.since_version) {
                (ProcessingType::Changes, Some(since)) if since < input.version => {
                    find("sinceVersion", since)?;
                }
                (ProcessingType::Reprocess | ProcessingType::NoChanges, None) => {}
                _ => {
                    let message = "`changes`, and only that, needs one that is below `version`";
                    return Err(refuse("sinceVersion", message.to_owned()));
                }
            }
        }
        match conflict(version, &chosen).filter(|_| !is_lenient) {
            Some(conflict) => Err(Refusal::conflict("inconsistent_inputs", conflict)),
            None => Ok(()),
        }
    }

    /// Every input of `set` and, transitively, their inputs.
    pub fn dependencies(&self, mode: Mode, set: &CatalogVersions) -> Vec<Dependency> {
        let inputs =
            set.input_catalogs.iter().filter_map(|(id, own)| self.version(id, own.version));
        let all = inputs.filter(|input| counts(mode, input)).flat_map(CatalogVersion::lineage);
        let mut all = Vec::from_iter(BTreeSet::from_iter(all).into_iter().rev());
        // Of a direct and an indirect mention, the direct one comes first and stays.
        all.dedup_by(|a, b| (&a.catalog, a.version) == (&b.catalog, b.version));
        all.reverse();
        all
    }

    pub fn base_version(&self) -> Option<u64> {
        self.output.as_ref().map(|output| output.number)
    }

    fn version(&self, id: &str, number: u64) -> Option<&CatalogVersion> {
        self.inputs.get(id)?.iter().find(|own| own.number == number)
    }

    fn newest(&self) -> Choice<Vec<(&str, &CatalogVersion)>> {
        let mut newest = Vec::new();
        for (id, all) in &self.inputs {
            newest.push((id.as_str(), all.first().ok_or(format!("{id} has no version yet"))?));
        }
        Ok(newest)
    }

    fn describe(&self, chosen: &[(&str, &CatalogVersion)], full_refresh: bool) -> CatalogVersions {
        let describe = |&(id, now): &(&str, &CatalogVersion)| {
            let last = self.output.as_ref().and_then(|own| own.processed(id, &now.catalog));
            let last = last.and_then(|number| self.version(id, number)).filter(|_| !full_refresh);
            let (processing_type, since_version) = match last {
                Some(last) if last.number == now.number => (ProcessingType::NoChanges, None),
                Some(last) if !has_replaced_table(last, now) => {
                    (ProcessingType::Changes, Some(last.number))
                }
                _ => (ProcessingType::Reprocess, None),
            };
            (id.to_owned(), InputVersion { processing_type, since_version, version: now.number })
        };
        CatalogVersions {
            output_catalog: OutputVersion { base_version: self.base_version() },
            input_catalogs: chosen.iter().map(describe).collect(),
        }
    }
}

fn has_replaced_table(old: &CatalogVersion, new: &CatalogVersion) -> bool {
    let id_now = |name| new.layers.get(name).map(|layer| &layer.table_id);
    old.layers.iter().any(|(name, layer)| id_now(name).is_some_and(|id| *id != layer.table_id))
}

fn counts(mode: Mode, input: &CatalogVersion) -> bool {
    mode == Mode::Batch || input.binds_a_stream()
}

/// The first catalog that `chosen` names at two versions, in words.
fn conflict(version: &Version, chosen: &[(&str, &CatalogVersion)]) -> Option<String> {
    let exempt = &version.settings.scheduler_configuration.ignore_conflicts_on;
    let mut seen = BTreeMap::new();
    for &(id, input) in chosen.iter().filter(|(_, input)| counts(version.mode, input)) {
        for named in input.lineage().filter(|named| !exempt.contains(&named.catalog)) {
            let own = (named.version, id, named.direct);
            let other = *seen.entry(named.catalog.clone()).or_insert(own);
            if other.0 != own.0 {
                let words = |(number, id, is_direct): (u64, &str, bool)| match is_direct {
                    true => format!("{id} is at {number}"),
                    false => format!("{id} has {} {number}", named.catalog),
                };
                return Some(format!("{}, {}", words(own.min(other)), words(own.max(other))));
            }
        }
    }
    None
}

struct Search<'a> {
    version: &'a Version,
    history: &'a History,
    chosen: Vec<(&'a str, &'a CatalogVersion)>,
    tries: usize,
}

impl Search<'_> {
    fn extend(&mut self) -> bool {
        let Some((id, candidates)) = self.history.inputs.iter().nth(self.chosen.len()) else {
            return true;
        };
        for candidate in candidates {
            self.tries += 1;
            if self.tries > MOST_TRIES {
                return false;
            }
            self.chosen.push((id, candidate));
            if conflict(self.version, &self.chosen).is_none() && self.extend() {
                return true;
            }
            self.chosen.pop();
        }
        false
    }
}
