//! Passwords as Hop stores them.

use bigdecimal::num_bigint::BigInt;
use penstock_core::{Error, Result, Secret};

use crate::Variables;

const PREFIX: &str = "Encrypted ";
const DEFAULT_SEED: &str = "0933910847463829827159347601486730416058";
const SEED_VARIABLE: &str = "HOP_TWO_WAY_PASSWORD_ENCODER_SEED";
const ENCODER_VARIABLE: &str = "HOP_PASSWORD_ENCODER_PLUGIN";

/// The password that a setting gives: plain or `Encrypted ...`, directly or through a variable.
pub fn password(variables: &Variables, setting: &str) -> Result<Secret> {
    let stored = Secret::new(variables.try_resolve(setting)?);
    let text = stored.expose();
    let encoder = variables.get(ENCODER_VARIABLE).unwrap_or_default();
    if encoder.starts_with("AES") && (text.starts_with("AES ") || text.starts_with("AES2 ")) {
        return Err(Error::unsupported(format!("passwords stored by the {encoder} encoder"))
            .hint("pass the password in a variable instead"));
    }
    let Some(digits) = text.strip_prefix(PREFIX) else { return Ok(stored) };
    let seed = variables.get(SEED_VARIABLE).filter(|seed| !seed.is_empty());
    let plain = decode(digits, seed.unwrap_or(DEFAULT_SEED)).ok_or_else(|| {
        Error::invalid("an encrypted password cannot be read")
            .hint(format!("encode it again with hop-encrypt, or check {SEED_VARIABLE}"))
    })?;
    // Hop decodes a setting as it loads it, so what comes out may still name a variable.
    let plain = Secret::new(plain);
    if setting.starts_with(PREFIX) && plain.expose().contains("${") {
        return Ok(Secret::new(variables.try_resolve(plain.expose())?));
    }
    Ok(plain)
}

fn decode(digits: &str, seed: &str) -> Option<String> {
    if digits.trim().is_empty() {
        return Some(String::new());
    }
    let stored = BigInt::parse_bytes(digits.trim().as_bytes(), 16)?;
    let seed = BigInt::parse_bytes(seed.as_bytes(), 10)?;
    String::from_utf8((stored ^ seed).to_signed_bytes_be()).ok()
}

/// Has messages mask a variable's value if it, or the variable's name, says that it is secret.
pub(crate) fn register_if_secret(name: &str, value: &str) {
    if let Some(digits) = value.strip_prefix(PREFIX) {
        Secret::new(value);
        decode(digits, DEFAULT_SEED).map(Secret::new);
    } else if names_a_secret(name) && !value.starts_with("${") {
        Secret::new(value);
    }
}

/// `DB_PASSWORD` does; `TOKEN_URL` and `PASSWORD_FILE` only say something about one.
fn names_a_secret(name: &str) -> bool {
    const SECRET: [&str; 7] =
        ["password", "passwd", "passphrase", "secret", "token", "api_key", "encoder_key"];
    const ABOUT: [&str; 9] =
        ["url", "file", "path", "folder", "field", "name", "type", "count", "plugin"];
    let name = name.to_ascii_lowercase();
    (SECRET.iter().any(|word| name.contains(word)) || name.ends_with("_pwd"))
        && !ABOUT.iter().any(|word| name.ends_with(word))
}
