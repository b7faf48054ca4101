//! Hop's file names.

use std::path::{Component, Path, PathBuf};

use penstock_core::{Error, Result, is_url, quoted};
use percent_encoding::percent_decode_str;

/// Schemes that Hop's virtual file system takes without a `//`.
const LAYERED_SCHEMES: [&str; 12] =
    ["zip", "jar", "tar", "tgz", "tbz2", "gz", "bz2", "ram", "tmp", "res", "mime", "par"];

const OBJECT_STORES: [&str; 8] = ["s3", "s3a", "gs", "abfs", "abfss", "az", "azure", "azfs"];

/// As [`local_path`], but the name may also be that of an object in a store. The path is then its
/// URL, which only `penstock_storage` can open.
pub fn data_path(name: &str) -> Result<PathBuf> {
    let slashed = name.replace('\\', "/");
    match scheme(&slashed) {
        Some((scheme, rest)) if is_object_store(scheme) => object_url(scheme, rest),
        _ => local_path(name),
    }
}

fn is_object_store(scheme: &str) -> bool {
    OBJECT_STORES.iter().any(|store| store.eq_ignore_ascii_case(scheme))
}

fn object_url(scheme: &str, rest: &str) -> Result<PathBuf> {
    let (mut scheme, rest) = (scheme.to_ascii_lowercase(), rest.trim_start_matches('/'));
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    let query = rest.split_once('?').unwrap_or_default().1.to_ascii_lowercase();
    if bucket.contains(':') || query.contains("sig=") || query.contains("signature=") {
        let message = format!("a name that starts with {scheme}: holds a login or a port");
        return Err(Error::invalid(message).hint("give those in environment variables"));
    }
    let key = percent_decode_str(key).decode_utf8_lossy();
    let (mut bucket, mut parts) = (bucket.to_owned(), Vec::new());
    for part in key.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    // Hop's other scheme for Azure names the account, and then the container.
    if scheme == "azfs" && !parts.is_empty() {
        bucket = format!("{}@{bucket}.dfs.core.windows.net", parts.remove(0));
        scheme = "abfs".to_owned();
    }
    parts.insert(0, &bucket);
    Ok(format!("{scheme}://{}", parts.join("/")).into())
}

/// The absolute path that a file name means, once its variables are resolved.
///
/// It takes `file:` URLs and either kind of separator, and drops `.` and `..`. As in Hop, a relative
/// name starts from the working directory.
pub fn local_path(name: &str) -> Result<PathBuf> {
    if name.is_empty() {
        return Err(Error::invalid("no file name is given"));
    }
    let name = name.replace('\\', "/");
    let path = match scheme(&name) {
        // Hop shows a `%` in a file's name as `%25`, and reads it back so.
        None => name.replace("%25", "%"),
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => {
            let rest = rest.strip_prefix("//localhost/").unwrap_or(rest).trim_start_matches('/');
            format!("/{}", percent_decode_str(rest).decode_utf8_lossy())
        }
        Some((scheme, _)) => {
            let message = format!("the file system {scheme}: in {}", quoted(&without_login(&name)));
            return Err(Error::unsupported(message).hint(match is_object_store(scheme) {
                true => "use a local file here; the text, CSV, Parquet and Beam transforms reach object stores",
                false => "use a local file",
            }));
        }
    };
    Ok(absolute(Path::new(&path)))
}

fn scheme(name: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = name.split_once(':')?;
    let well_formed = scheme.len() > 1
        && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-._".contains(letter));
    let known = scheme.eq_ignore_ascii_case("file") || LAYERED_SCHEMES.contains(&scheme);
    let known = known || is_object_store(scheme);
    (well_formed && (known || rest.starts_with("//"))).then_some((scheme, rest))
}

/// A URL without its user, password and query, which may all be secret.
fn without_login(url: &str) -> String {
    let url = match (url.split_once("//"), url.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, place))) => format!("{scheme}//{place}"),
        _ => url.to_owned(),
    };
    url.split('?').next().unwrap_or_default().to_owned()
}

/// The URL by which Hop shows an absolute path or an object. [`data_path`] undoes it.
pub fn file_url(path: &Path) -> String {
    let text = path.to_string_lossy().replace('\\', "/").replace('%', "%25");
    if is_url(path) { text } else { format!("file:///{}", text.trim_start_matches('/')) }
}

/// Makes a path absolute and drops its `.` and `..`, without following links.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}
