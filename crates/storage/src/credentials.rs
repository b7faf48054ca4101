//! Makes sure that the environment holds credentials, and that no message will show them.
//!
//! Without any, a client would ask the cloud's metadata address for the machine's own, which off
//! the cloud ends in a long wait and an obscure error. So that has to be asked for.

use std::io;
use std::path::Path;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use penstock_core::Secret;

const MACHINE_IDENTITY: &str = "PENSTOCK_MACHINE_IDENTITY";

/// Where `gcloud auth application-default login` keeps its result, within the home folder.
const GCLOUD_LOGIN: &str = ".config/gcloud/application_default_credentials.json";

pub fn check_s3(builder: &AmazonS3Builder) -> io::Result<()> {
    use AmazonS3ConfigKey::*;
    let value = |key: &AmazonS3ConfigKey| builder.get_config_value(key);
    hide([AccessKeyId, SecretAccessKey, Token].iter().filter_map(value));
    require_one_line([AccessKeyId, SecretAccessKey, Token, Region].iter().filter_map(value))?;
    let ways: [&[AmazonS3ConfigKey]; 4] = [
        &[AccessKeyId, SecretAccessKey],
        &[WebIdentityTokenFile, RoleArn],
        &[ContainerCredentialsRelativeUri],
        &[ContainerCredentialsFullUri, ContainerAuthorizationTokenFile],
    ];
    let is_given = has_one_of(&ways, value) || is_on(value(&SkipSignature));
    require(is_given, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
}

pub fn check_google(builder: &GoogleCloudStorageBuilder) -> io::Result<()> {
    use GoogleConfigKey::*;
    let value = |key: &GoogleConfigKey| builder.get_config_value(key);
    hide(value(&ServiceAccountKey));
    let ways: [&[GoogleConfigKey]; 3] =
        [&[ServiceAccount], &[ServiceAccountKey], &[ApplicationCredentials]];
    let has_login =
        std::env::var_os("HOME").is_some_and(|home| Path::new(&home).join(GCLOUD_LOGIN).exists());
    let is_given = has_one_of(&ways, value) || is_on(value(&SkipSignature)) || has_login;
    require(is_given, "GOOGLE_APPLICATION_CREDENTIALS")
}

pub fn check_azure(builder: &MicrosoftAzureBuilder) -> io::Result<()> {
    use AzureConfigKey::*;
    let value = |key: &AzureConfigKey| builder.get_config_value(key);
    hide([AccessKey, ClientSecret, SasKey, Token].iter().filter_map(value));
    require_one_line([AccountName, SasKey, Token].iter().filter_map(value))?;
    let ways: [&[AzureConfigKey]; 5] = [
        &[AccessKey],
        &[SasKey],
        &[Token],
        &[ClientId, AuthorityId, ClientSecret],
        &[ClientId, AuthorityId, FederatedTokenFile],
    ];
    let switches = [SkipSignature, UseAzureCli, UseEmulator];
    let is_given = has_one_of(&ways, value) || switches.iter().map(value).any(is_on);
    require(is_given, "AZURE_STORAGE_ACCOUNT_NAME and AZURE_STORAGE_ACCOUNT_KEY")
}

fn hide(secrets: impl IntoIterator<Item = String>) {
    secrets.into_iter().for_each(|secret| drop(Secret::new(secret)));
}

/// These go into the headers of requests.
fn require_one_line(mut values: impl Iterator<Item = String>) -> io::Result<()> {
    match values.any(|value| value.contains(char::is_control)) {
        true => Err(io::Error::other("a variable with the store's credentials holds a line break")),
        false => Ok(()),
    }
}

fn has_one_of<K>(ways: &[&[K]], value: impl Fn(&K) -> Option<String>) -> bool {
    ways.iter().any(|keys| keys.iter().all(|key| value(key).is_some()))
}

fn is_on(value: Option<String>) -> bool {
    let words = ["1", "true", "on", "yes", "y"];
    value.is_some_and(|value| words.iter().any(|word| value.eq_ignore_ascii_case(word)))
}

fn require(is_given: bool, usual: &str) -> io::Result<()> {
    if is_given || is_on(std::env::var(MACHINE_IDENTITY).ok()) {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "there are no credentials; set {usual}, or {MACHINE_IDENTITY}=Y on a cloud machine that \
         has its own"
    )))
}
