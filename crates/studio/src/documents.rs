//! Reads, creates and saves definitions.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};

use penstock_control::{Refusal, Result};
use penstock_hop_model::{Element, PipelineFile, WorkflowFile};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Studio;
use crate::folder::{FileKind, Place};
use crate::tags::Tag;

const MOST_BYTES: u64 = 8_000_000;
const BLANK_PIPELINE: &str = include_str!("blank.hpl");
const BLANK_WORKFLOW: &str = include_str!("blank.hwf");

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    /// A pipeline or a workflow.
    Root(Tag),
    /// Any other file, and a Hop file that cannot be read as one.
    Text(String),
}

#[derive(JsonSchema, Serialize)]
pub struct Document {
    content: Content,
    #[serde(flatten)]
    revision: Revision,
}

#[derive(JsonSchema, Serialize)]
pub struct Revision {
    /// The SHA-256 of the file.
    revision: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Saving {
    path: String,
    content: Content,
    /// The file must still have it.
    revision: String,
}

enum HopFile {
    Pipeline(PipelineFile),
    Workflow(WorkflowFile),
}

impl HopFile {
    fn load(place: &Place) -> penstock_core::Result<Self> {
        match place.kind {
            FileKind::Workflow => WorkflowFile::load(&place.path).map(Self::Workflow),
            _ => PipelineFile::load(&place.path).map(Self::Pipeline),
        }
    }

    fn blank(place: &Place) -> penstock_core::Result<Self> {
        match place.kind {
            FileKind::Workflow => {
                WorkflowFile::parse(BLANK_WORKFLOW, &place.path).map(Self::Workflow)
            }
            _ => PipelineFile::parse(BLANK_PIPELINE, &place.path).map(Self::Pipeline),
        }
    }

    fn root(&self) -> &Element {
        match self {
            Self::Pipeline(file) => &file.root,
            Self::Workflow(file) => &file.root,
        }
    }

    fn text_with(self, root: Element) -> String {
        match self {
            Self::Pipeline(file) => PipelineFile { root, transforms: Vec::new(), ..file }.to_xml(),
            Self::Workflow(file) => WorkflowFile { root, actions: Vec::new(), ..file }.to_xml(),
        }
    }
}

fn revision_of(bytes: &[u8]) -> Revision {
    Revision { revision: hex::encode(Sha256::digest(bytes)) }
}

fn check_size(bytes: u64) -> Result<()> {
    match bytes > MOST_BYTES {
        true => Err(Refusal::new(413, "too_large", "the console opens files of up to 8 MB")),
        false => Ok(()),
    }
}

impl Place {
    fn bytes(&self) -> Result<Vec<u8>> {
        check_size(self.path.metadata()?.len())?;
        Ok(fs::read(&self.path)?)
    }

    pub fn read(&self) -> Result<Document> {
        let bytes = self.bytes()?;
        let revision = revision_of(&bytes);
        let is_hop = matches!(self.kind, FileKind::Pipeline | FileKind::Workflow);
        let content = match is_hop.then(|| HopFile::load(self)) {
            Some(Ok(file)) => Content::Root(Tag::of(file.root())),
            _ => Content::Text(
                String::from_utf8(bytes)
                    .map_err(|_| Refusal::invalid("path", "it is not UTF-8"))?,
            ),
        };
        Ok(Document { content, revision })
    }

    /// What the file would hold if `content` were saved.
    pub fn text_of(&self, content: Content) -> Result<String> {
        match content {
            Content::Text(text) => Ok(text),
            Content::Root(tag) => {
                // A drawing may replace a file that is broken, as by a merge.
                let file = HopFile::load(self)
                    .or_else(|_| HopFile::blank(self))
                    .map_err(|own| Refusal::invalid("path", &own.message))?;
                let root = tag.applied_to(file.root())?;
                let text = file.text_with(root);
                let parsed = Element::parse(&text, "");
                parsed.map(|_| text).map_err(|own| Refusal::invalid("content", &own.message))
            }
        }
    }

    pub fn create(&self) -> Result<Document> {
        let blank = match self.kind {
            FileKind::Pipeline => BLANK_PIPELINE,
            FileKind::Workflow => BLANK_WORKFLOW,
            FileKind::Sql => "",
            FileKind::Spec => {
                return Err(Refusal::invalid("path", "`penstock init` starts a SQL project"));
            }
        };
        self.path.parent().map(fs::create_dir_all).transpose()?;
        match File::create_new(&self.path) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                Err(Refusal::conflict("exists", "there is a file of this name").at("path"))
            }
            file => {
                file?.write_all(blank.as_bytes()).map_err(Refusal::from).and_then(|()| self.read())
            }
        }
    }
}

impl Studio {
    pub(crate) fn save(&self, Saving { path, content, revision }: Saving) -> Result<Revision> {
        let (place, _turn) = (self.existing(&path)?, self.saving.lock());
        let check_unchanged = || match revision_of(&place.bytes()?).revision == revision {
            true => Ok(()),
            false => {
                Err(Refusal::conflict("changed_on_disk", format!("{path} has changed on disk")))
            }
        };
        check_unchanged()?;
        let (text, target) = (place.text_of(content)?, place.path.canonicalize()?);
        check_size(text.len() as u64)?;
        let permissions = target.metadata()?.permissions();
        if permissions.readonly() {
            return Err(Refusal::conflict("read_only", format!("{path} is read-only")));
        }
        let mut draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().set_permissions(permissions)?;
        draft.as_file().sync_all()?;
        // Waiting for the disk may have taken a while.
        check_unchanged()?;
        draft.persist(target).map_err(Refusal::storage)?;
        Ok(revision_of(text.as_bytes()))
    }
}
