//! What a transform can ask while it is planned.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use penstock_core::{Caller, Code, Error, Position, Result, is_url, quoted};
use penstock_hop_model::{TransformEntry, Variables, data_path, local_path};
use penstock_hop_values::{Field, Rules, Schema};

use crate::pipeline::same_name;
use crate::planner::Feed;
use crate::usage::Usage;
use crate::{Call, Demand, Execution, Host, Purpose, Stream, is_unresolved};

/// Which copy of a transform is meant. Each copy is planned by itself, and has its own state.
#[derive(Clone, Debug, Default)]
pub struct Lane {
    pub copy: usize,
    pub copies: usize,
    /// The partition's id, if the transform is partitioned.
    pub partition: Option<String>,
}

pub struct PlanContext<'a> {
    pub(crate) execution: &'a Arc<Execution>,
    pub(crate) entry: &'a TransformEntry,
    pub(crate) lane: &'a Lane,
    pub(crate) variables: &'a Variables,
    pub(crate) inputs: &'a [Feed],
    pub(crate) has_error_hop: bool,
    pub(crate) usage: &'a Usage,
    pub(crate) rank: usize,
    pub(crate) notes: RefCell<Notes>,
}

/// What a transform said besides its result.
#[derive(Default)]
pub(crate) struct Notes {
    pub problems: Vec<Error>,
    pub calls: Vec<Call>,
    /// The input and the name of the last field that was not found.
    pub missing: Option<(usize, String)>,
}

impl<'a> PlanContext<'a> {
    /// The fields of the main input; none if no hop comes in.
    pub fn input(&self) -> &Schema {
        &self.inputs[0].schema
    }

    pub fn main(&'a self) -> Stream<'a> {
        Stream { cx: self, slot: 0 }
    }

    /// One for each of [`Links::sides`](crate::Links).
    pub fn sides(&'a self) -> Vec<Stream<'a>> {
        (1..self.inputs.len()).map(|slot| Stream { cx: self, slot }).collect()
    }

    /// Fails unless that side input names a transform which has a hop to this one.
    pub fn side(&'a self, index: usize) -> Result<Stream<'a>> {
        let side = self.sides().get(index).copied().filter(Stream::is_connected);
        side.ok_or_else(|| match self.inputs.get(index + 1).map(|feed| feed.name.as_str()) {
            None | Some("") => Error::invalid("no transform is chosen to read from"),
            Some(name) => Error::invalid(format!("no enabled hop comes from {name:?}")),
        })
    }

    /// The transforms whose enabled hops, error hops included, meet as the main input.
    pub fn senders(&self) -> Vec<&str> {
        let file = &self.execution.file;
        let hops = file.hops.iter().filter(|hop| hop.enabled && same_name(&hop.to, self.name()));
        let from = HashSet::<_>::from_iter(hops.map(|hop| hop.from.to_lowercase()));
        let is_side = |name: &str| self.inputs[1..].iter().any(|side| same_name(&side.name, name));
        let names = file.transforms.iter().map(|entry| entry.name.as_str());
        names.filter(|name| from.contains(&name.to_lowercase()) && !is_side(name)).collect()
    }

    /// Fails if rows would come in, which a source on Beam cannot take.
    pub fn require_beam_source(&self) -> Result<()> {
        self.senders().first().map_or(Ok(()), |sender| {
            let message =
                format!("a Beam source takes no rows, and a hop comes from {}", quoted(sender));
            Err(Error::invalid(message).hint("remove or disable the hop"))
        })
    }

    /// Whether anything will read a field of the output.
    pub fn demand(&self, field: &Field) -> Demand {
        self.usage.demand(field)
    }

    pub fn has_error_hop(&self) -> bool {
        self.has_error_hop
    }

    pub fn name(&self) -> &str {
        &self.entry.name
    }

    pub fn lane(&self) -> &Lane {
        self.lane
    }

    /// A line of the pipeline's file, for `Error::at`.
    pub fn position(&self, line: u64) -> Position {
        Position::new(self.entry.position.file.clone(), line)
    }

    /// This transform, as the caller of another file.
    pub fn caller(&self) -> Caller {
        Caller { name: self.entry.name.clone(), position: self.entry.position.clone() }
    }

    /// Fixed when the pipeline starts. They include this copy's `Internal.Transform.*`.
    pub fn variables(&self) -> &Variables {
        self.variables
    }

    pub fn resolve(&self, text: &str) -> String {
        let resolved = self.variables.try_resolve(text).unwrap_or_else(|error| {
            self.notes.borrow_mut().problems.push(error);
            text.to_owned()
        });
        if resolved.contains("#{") {
            let refusal = self.host().project.refuse_resolvers(&resolved, self.variables).err();
            self.notes.borrow_mut().problems.extend(refusal);
        }
        resolved
    }

    /// Resolves the name of a local file.
    pub fn path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.checked(local_path(&self.resolve(name))?))
    }

    /// Resolves the name of a file or of an object; see [`data_path`].
    pub fn data_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.checked(data_path(&self.resolve(name))?))
    }

    fn checked(&self, path: PathBuf) -> PathBuf {
        if is_unresolved(&path) {
            let message =
                format!("the file name {} holds a variable that is not set", path.display());
            self.warn(
                Error::warning(message).hint("give it with -p, or choose an environment with -e"),
            );
        }
        let is_drive = |part: Component<'_>| {
            matches!(part.as_os_str().as_encoded_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':'])
        };
        if path.components().any(is_drive) {
            let message = format!("a Windows drive is taken for a folder in {}", path.display());
            self.warn(Error::warning(message).hint("start the name with ${PROJECT_HOME}"));
        }
        path
    }

    pub fn rules(&self) -> &Rules {
        &self.execution.rules
    }

    pub fn execution(&self) -> &Arc<Execution> {
        self.execution
    }

    pub fn host(&self) -> &Arc<Host> {
        &self.execution.host
    }

    /// For an `Error::warning` about the settings.
    pub fn warn(&self, warning: Error) {
        self.notes.borrow_mut().problems.push(warning);
    }

    /// Has `check` report a file that is not there. A run finds out when it opens the file.
    /// No object store is asked.
    pub fn expect_file(&self, path: &Path) {
        let is_known = !is_unresolved(path) && !is_url(path);
        if self.execution.purpose == Purpose::Check && is_known {
            let missing =
                || Error::new(Code::MissingFile, format!("{} does not exist", path.display()));
            let problem = penstock_storage::exists(path).map_or_else(
                |unseen| Some(unseen.with_code(Code::MissingFile)),
                |exists| (!exists).then(missing),
            );
            self.notes.borrow_mut().problems.extend(problem);
        }
    }

    /// Says that the transform runs this pipeline or workflow, so that `check` follows it there.
    pub fn calls(&self, path: PathBuf) {
        let call = Call { path, caller: self.caller(), variables: self.variables.clone() };
        self.notes.borrow_mut().calls.push(call);
    }

    pub(crate) fn note_read(&self, field: &Field) {
        self.usage.read(field, self.rank);
    }

    pub(crate) fn note_missing(&self, slot: usize, name: &str) {
        self.notes.borrow_mut().missing = Some((slot, name.to_owned()));
    }
}
