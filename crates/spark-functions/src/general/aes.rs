//! AES. A ciphertext starts with its initialisation vector, and in GCM it ends with its tag.

use aws_lc_rs::aead::{self, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::cipher::{
    self, DecryptionContext, EncryptionContext, PaddedBlockDecryptingKey, PaddedBlockEncryptingKey,
    UnboundCipherKey,
};
use aws_lc_rs::error::Unspecified;
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{Arguments, Expr, Function, OnError, Type, Value};

use crate::scalar;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar(&["aes_encrypt"], encrypt),
        scalar(&["aes_decrypt"], |call| decrypt(call, OnError::Fail)),
        scalar(&["try_aes_decrypt"], |call| decrypt(call, OnError::Null)),
    ]
}

/// The input, key, mode and padding, and then so many binaries.
fn arguments(call: &Arguments<'_>, binaries: usize) -> Result<Vec<Expr>> {
    let mut types = vec![Type::Binary, Type::Binary, Type::String, Type::String];
    types.resize(4 + binaries, Type::Binary);
    let mut all = call.typed(2, &types)?;
    all.extend(["GCM", "DEFAULT"].into_iter().skip(all.len() - 2).map(Expr::string));
    all.resize(types.len(), Expr::literal(Value::Binary(Vec::new()), Type::Binary));
    Ok(all)
}

type Bytes<'a> = &'a [u8];

fn encrypt(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, arguments(&call, 2)?, Type::Binary, |rows| {
        rows.map(
            |(input, key, mode, padding, iv, aad): (Bytes, Bytes, &str, &str, Bytes, Bytes)| {
                let cipher = Cipher::new(key, mode, padding, aad)?;
                cipher.encrypt(input, &cipher.vector(iv)?).map(Some).map_err(failure)
            },
        )
    }))
}

fn decrypt(call: Arguments<'_>, on_error: OnError) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, arguments(&call, 1)?, Type::Binary, move |rows| {
        let rows = rows.on_error(on_error);
        rows.map(|(input, key, mode, padding, aad): (Bytes, Bytes, &str, &str, Bytes)| {
            let aad = if Mode::named(mode) == Some(Mode::Ecb) { &[] } else { aad };
            Cipher::new(key, mode, padding, aad)?.decrypt(input).map(Some).map_err(failure)
        })
    }))
}

fn failure(_: Unspecified) -> Error {
    Error::bad_value("the input does not fit the key and the mode of AES")
        .condition("INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR")
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Ecb,
    Cbc,
    Gcm,
}

impl Mode {
    fn named(name: &str) -> Option<Self> {
        let modes = [("ECB", Self::Ecb), ("CBC", Self::Cbc), ("GCM", Self::Gcm)];
        modes.into_iter().find(|(own, _)| name.eq_ignore_ascii_case(own)).map(|(_, mode)| mode)
    }

    fn pads_with(self, padding: &str) -> bool {
        let own = if self == Self::Gcm { "NONE" } else { "PKCS" };
        padding.eq_ignore_ascii_case(own) || padding.eq_ignore_ascii_case("DEFAULT")
    }

    fn vector_len(self) -> usize {
        match self {
            Self::Ecb => 0,
            Self::Cbc => cipher::AES_CBC_IV_LEN,
            Self::Gcm => aead::NONCE_LEN,
        }
    }
}

struct Cipher<'a> {
    key: &'a [u8],
    mode: Mode,
    aad: &'a [u8],
    block: &'static cipher::Algorithm,
    gcm: &'static aead::Algorithm,
}

impl<'a> Cipher<'a> {
    fn new(key: &'a [u8], name: &str, padding: &str, aad: &'a [u8]) -> Result<Self> {
        let (block, gcm) = match key.len() {
            16 => (&cipher::AES_128, &aead::AES_128_GCM),
            24 => (&cipher::AES_192, &aead::AES_192_GCM),
            32 => (&cipher::AES_256, &aead::AES_256_GCM),
            len => {
                let message = format!("an AES key has 16, 24 or 32 bytes, not {len}");
                return Err(
                    Error::bad_value(message).condition("INVALID_PARAMETER_VALUE.AES_KEY_LENGTH")
                );
            }
        };
        let mode = Mode::named(name).filter(|mode| mode.pads_with(padding)).ok_or_else(|| {
            let (name, padding) = (quoted(name), quoted(padding));
            Error::bad_value(format!("AES has no mode {name} with the padding {padding}"))
                .condition("UNSUPPORTED_FEATURE.AES_MODE")
                .hint("use GCM with NONE, or CBC or ECB with PKCS")
        })?;
        if mode != Mode::Gcm && !aad.is_empty() {
            return Err(Error::bad_value("only GCM takes additional authenticated data")
                .condition("UNSUPPORTED_FEATURE.AES_MODE_AAD"));
        }
        Ok(Self { key, mode, aad, block, gcm })
    }

    /// A random one, if none is `given`.
    fn vector(&self, given: &[u8]) -> Result<Vec<u8>> {
        match (given.len(), self.mode.vector_len()) {
            (0, wanted) => {
                let mut random = vec![0; wanted];
                aws_lc_rs::rand::fill(&mut random).map_err(Error::internal)?;
                Ok(random)
            }
            (len, wanted) if len == wanted => Ok(given.to_vec()),
            (_, 0) => Err(Error::bad_value("ECB takes no initialisation vector")
                .condition("UNSUPPORTED_FEATURE.AES_MODE_IV")),
            (len, wanted) => {
                Err(Error::bad_value(format!("the vector must have {wanted} bytes, not {len}"))
                    .condition("INVALID_PARAMETER_VALUE.AES_IV_LENGTH"))
            }
        }
    }

    fn encrypt(&self, input: &[u8], vector: &[u8]) -> Result<Vec<u8>, Unspecified> {
        let (mut data, key) = (input.to_vec(), UnboundCipherKey::new(self.block, self.key)?);
        match self.mode {
            Mode::Ecb => drop(PaddedBlockEncryptingKey::ecb_pkcs7(key)?.encrypt(&mut data)?),
            Mode::Cbc => {
                let context = EncryptionContext::Iv128(vector.try_into()?);
                PaddedBlockEncryptingKey::cbc_pkcs7(key)?.less_safe_encrypt(&mut data, context)?;
            }
            Mode::Gcm => {
                let nonce = Nonce::try_assume_unique_for_key(vector)?;
                self.gcm_key()?.seal_in_place_append_tag(nonce, Aad::from(self.aad), &mut data)?;
            }
        }
        Ok([vector, &data].concat())
    }

    fn decrypt(&self, input: &[u8]) -> Result<Vec<u8>, Unspecified> {
        let (vector, data) = input.split_at_checked(self.mode.vector_len()).ok_or(Unspecified)?;
        let (mut data, key) = (data.to_vec(), UnboundCipherKey::new(self.block, self.key)?);
        let plain = match self.mode {
            Mode::Ecb | Mode::Cbc if data.is_empty() => return Ok(data),
            Mode::Ecb => PaddedBlockDecryptingKey::ecb_pkcs7(key)?
                .decrypt(&mut data, DecryptionContext::None),
            Mode::Cbc => {
                let context = DecryptionContext::Iv128(vector.try_into()?);
                PaddedBlockDecryptingKey::cbc_pkcs7(key)?.decrypt(&mut data, context)
            }
            Mode::Gcm => {
                let nonce = Nonce::try_assume_unique_for_key(vector)?;
                self.gcm_key()?.open_in_place(nonce, Aad::from(self.aad), &mut data)
            }
        };
        Ok(plain?.to_vec())
    }

    fn gcm_key(&self) -> Result<LessSafeKey, Unspecified> {
        UnboundKey::new(self.gcm, self.key).map(LessSafeKey::new)
    }
}
