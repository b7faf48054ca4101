//! The files that go with a mail.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use lettre::message::header::{ContentTransferEncoding, ContentType};
use lettre::message::{Attachment, Body, MultiPart, SinglePart};
use penstock_core::{Error, Result};
use penstock_hop_model::Element;
use penstock_hop_pipeline::{Outcome, ResultFileKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::one_line;
use crate::ActionContext;
use crate::files::archive::{Effort, Member, pack};
use crate::files::{base_name, require_local};

const MOST_BYTES: u64 = 100 << 20;

/// The attachments and images.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Attachments {
    /// Attaches the result files that exist and are of the listed kinds.
    include_files: bool,
    /// Those kinds.
    #[serde(rename = "filetypes/filetype")]
    kinds: Vec<Kind>,
    /// Attaches them as one zip archive.
    zip_files: bool,
    /// The name of that archive; empty for `files.zip`.
    zip_name: String,
    /// Images, each of which is sent if the text refers to it by `cid:`.
    #[serde(rename = "embeddedimages/embeddedimage")]
    images: Vec<Image>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Kind {
    Log,
    #[serde(alias = "Error line")]
    ErrorLine,
    Error,
    Warning,
    #[default]
    #[serde(other)]
    General,
}

impl From<Kind> for ResultFileKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::General => Self::General,
            Kind::Log => Self::Log,
            Kind::ErrorLine => Self::ErrorLine,
            Kind::Error => Self::Error,
            Kind::Warning => Self::Warning,
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Image {
    /// The file.
    image_name: String,
    /// What follows `cid:`.
    content_id: String,
}

/// Newer versions put each kind in a `<fileTypes>` of its own.
pub fn upgrade(element: &mut Element) {
    for group in element.remove("filetypes") {
        group.elements().iter().for_each(|kind| element.ensure("filetypes").push(kind.clone()));
    }
}

impl Attachments {
    /// The whole content of a mail that says `text`.
    pub fn around(
        &self,
        cx: &ActionContext,
        text: SinglePart,
        comment: &str,
        outcome: &Outcome,
    ) -> Result<MultiPart> {
        let mut budget = Budget(MOST_BYTES);
        let images = self.images(cx, comment, &mut budget)?;
        let mut content = match images.is_empty() {
            true => MultiPart::mixed().singlepart(text),
            false => MultiPart::mixed().multipart(
                images
                    .into_iter()
                    .fold(MultiPart::related().singlepart(text), MultiPart::singlepart),
            ),
        };
        let is_wanted = |kind| {
            self.include_files && self.kinds.iter().any(|own| ResultFileKind::from(*own) == kind)
        };
        let files = outcome.files.iter().filter(|(_, file)| is_wanted(file.kind));
        let mut files: Vec<_> = files.map(|(path, _)| path.as_path()).collect();
        files.iter().try_for_each(|path| require_local(path))?;
        files.retain(|path| path.is_file());
        let attach =
            |path: &Path, bytes| part(Attachment::new(one_line(&base_name(path))), path, bytes);
        if self.zip_files && !files.is_empty() {
            let name =
                cx.resolve(if self.zip_name.is_empty() { "files.zip" } else { &self.zip_name })?;
            let name = Path::new(&name);
            return Ok(content.singlepart(attach(name, budget.spend(zipped(cx, &files)?, name)?)?));
        }
        for path in files {
            content = content.singlepart(attach(path, budget.read(path)?)?);
        }
        Ok(content)
    }

    fn images(
        &self,
        cx: &ActionContext,
        comment: &str,
        budget: &mut Budget,
    ) -> Result<Vec<SinglePart>> {
        let mut parts = Vec::new();
        for image in &self.images {
            let id = one_line(&cx.resolve(&image.content_id)?);
            if !comment.contains(&format!("cid:{id}")) {
                continue;
            }
            match cx.path(&image.image_name)? {
                path if path.is_file() => {
                    parts.push(part(Attachment::new_inline(id), &path, budget.read(&path)?)?)
                }
                path => cx
                    .report(Error::warning(format!("the image {} does not exist", path.display()))),
            }
        }
        Ok(parts)
    }
}

/// A file whose name is taken goes in under its whole path.
fn zipped(cx: &ActionContext, files: &[&Path]) -> Result<File> {
    let mut names = HashSet::new();
    let members = files.iter().map(|path| {
        let name =
            if names.insert(base_name(path)) { base_name(path) } else { path.to_string_lossy() };
        Member { path: path.to_path_buf(), name: name.trim_start_matches('/').to_owned() }
    });
    let failed = |cause| Error::io("write an archive in", std::env::temp_dir(), cause);
    let mut file = tempfile::tempfile().map_err(failed)?;
    pack(cx, &mut file, None, &Vec::from_iter(members), Effort::Usual)?;
    file.rewind().map_err(failed)?;
    Ok(file)
}

/// The bytes that may still be attached.
struct Budget(u64);

impl Budget {
    fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        self.spend(File::open(path).map_err(|cause| Error::io("attach", path, cause))?, path)
    }

    fn spend(&mut self, file: File, path: &Path) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        file.take(self.0 + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| Error::io("attach", path, cause))?;
        self.0 = self.0.checked_sub(bytes.len() as u64).ok_or_else(|| {
            Error::limit(format!(
                "with {}, the attachments pass {} MiB",
                path.display(),
                MOST_BYTES >> 20
            ))
        })?;
        Ok(bytes)
    }
}

/// Base64 keeps the bytes as they are, line ends included.
fn part(attachment: Attachment, path: &Path, bytes: Vec<u8>) -> Result<SinglePart> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let kind = match extension.as_str() {
        "txt" | "log" => "text/plain",
        "csv" => "text/csv",
        "htm" | "html" => "text/html",
        "png" => "image/png",
        "gif" => "image/gif",
        "jpg" | "jpeg" => "image/jpeg",
        "svg" => "image/svg+xml",
        "pdf" => "application/pdf",
        "zip" => "application/zip",
        _ => "application/octet-stream",
    };
    let body = Body::new_with_encoding(bytes, ContentTransferEncoding::Base64)
        .map_err(|_| Error::internal("Base64 refused an attachment"))?;
    Ok(attachment.body(body, ContentType::parse(kind).map_err(Error::internal)?))
}
