//! One client for each bucket, and the threads that they all run on. Both are made on first use.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::{ObjectStore, RetryConfig};
use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};
use url::Url;

use crate::credentials;

/// With the pauses between them, these take a few seconds where the server is down.
const MOST_RETRIES: usize = 6;
const RETRY_TIME: Duration = Duration::from_secs(60);
const MOST_THREADS: usize = 4;

static CLIENTS: Mutex<BTreeMap<String, Arc<dyn ObjectStore>>> = Mutex::new(BTreeMap::new());
static RUNTIME: OnceLock<io::Result<Runtime>> = OnceLock::new();

pub fn runtime() -> io::Result<&'static Runtime> {
    let start = || {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        Builder::new_multi_thread().worker_threads(threads).enable_all().build()
    };
    RUNTIME.get_or_init(start).as_ref().map_err(|cause| io::Error::other(cause.to_string()))
}

/// Waits for a request. Unlike the runtime's own `block_on`, it may be called from any thread.
pub fn wait<T>(request: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let _context = runtime()?.enter();
    futures::executor::block_on(request)
}

/// `bucket` is a URL without a path.
pub fn client(bucket: &str) -> io::Result<Arc<dyn ObjectStore>> {
    let mut clients = CLIENTS.lock();
    if let Some(client) = clients.get(bucket) {
        return Ok(client.clone());
    }
    let retry =
        RetryConfig { max_retries: MOST_RETRIES, retry_timeout: RETRY_TIME, ..Default::default() };
    let client = match bucket.split(':').next() {
        Some("s3" | "s3a") => s3(bucket, retry),
        Some("gs") => google(bucket, retry),
        Some("abfs" | "abfss" | "az" | "azure") => azure(bucket, retry),
        _ => Err(io::Error::other("the URL of an object starts with s3://, gs:// or abfs://")),
    }?;
    clients.insert(bucket.to_owned(), client.clone());
    Ok(client)
}

fn s3(bucket: &str, retry: RetryConfig) -> io::Result<Arc<dyn ObjectStore>> {
    let mut builder = AmazonS3Builder::from_env().with_url(bucket).with_retry(retry);
    credentials::check_s3(&builder)?;
    let endpoints = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint];
    if is_plain_http(endpoints.iter().find_map(|key| builder.get_config_value(key)))? {
        builder = builder.with_allow_http(true);
    }
    Ok(Arc::new(builder.build().map_err(failure)?))
}

fn google(bucket: &str, retry: RetryConfig) -> io::Result<Arc<dyn ObjectStore>> {
    let builder = GoogleCloudStorageBuilder::from_env().with_url(bucket).with_retry(retry);
    credentials::check_google(&builder)?;
    Ok(Arc::new(builder.build().map_err(failure)?))
}

fn azure(bucket: &str, retry: RetryConfig) -> io::Result<Arc<dyn ObjectStore>> {
    let mut builder = MicrosoftAzureBuilder::from_env().with_url(bucket).with_retry(retry);
    credentials::check_azure(&builder)?;
    if is_plain_http(builder.get_config_value(&AzureConfigKey::Endpoint))? {
        builder = builder.with_allow_http(true);
    }
    Ok(Arc::new(builder.build().map_err(failure)?))
}

/// Whether the user has named an endpoint without encryption.
fn is_plain_http(endpoint: Option<String>) -> io::Result<bool> {
    let Some(endpoint) = endpoint else { return Ok(false) };
    let url = Url::parse(&endpoint).ok().filter(|_| !endpoint.contains(char::is_whitespace));
    match url.as_ref().map(Url::scheme) {
        Some("http") => Ok(true),
        Some("https") => Ok(false),
        _ => Err(io::Error::other("the store's endpoint is no http:// or https:// address")),
    }
}

/// Keeps the kind of a failure, and shortens its text.
pub fn failure(error: object_store::Error) -> io::Error {
    use object_store::Error::{NotFound, PermissionDenied, Precondition, Unauthenticated};
    let text = describe(&error);
    match error {
        NotFound { .. } => io::Error::new(io::ErrorKind::NotFound, text),
        Precondition { .. } => io::Error::other("it changed while it was being read"),
        PermissionDenied { .. } | Unauthenticated { .. } => io::Error::new(
            io::ErrorKind::PermissionDenied,
            format!("the store does not allow it with these credentials ({text})"),
        ),
        _ => io::Error::other(text),
    }
}

/// The store's own words, or else the library's with the innermost cause, which they leave out.
fn describe(error: &object_store::Error) -> String {
    let text = error.to_string().replace('\n', " ");
    let tag = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once("</")?.0);
    if let (Some(code), Some(message)) = (tag("Code"), tag("Message")) {
        return format!("{code}: {message}");
    }
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |e| (*e).source());
    match causes.last().map(ToString::to_string) {
        Some(root) if !text.contains(&root) => format!("{text}: {root}"),
        _ => text,
    }
}
