//! Opens a workbook that has a password.

use std::io::{Cursor, Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use calamine::Reader;
use cbc::cipher::block_padding::NoPadding;
use cbc::cipher::{BlockModeDecrypt, KeyIvInit};
use office_crypto::DecryptError;
use penstock_core::{Error, Result};
use sha1::{Digest, Sha1};

use crate::xml::{Tree, XPath};

const SEGMENT_BYTES: usize = 4096;
const MOST_ROUNDS: u32 = 10_000_000;
/// Marks the hash from which the key that guards the package's key is made.
const KEY_BLOCK: [u8; 8] = [0x14, 0x6e, 0x0b, 0xe7, 0xab, 0xac, 0xd0, 0xd6];

/// A file that is not encrypted stays as it is, and a wrong password gives no workbook.
pub fn decrypt(bytes: Vec<u8>, password: &str) -> Result<Vec<u8>> {
    match office_crypto::decrypt_from_bytes(bytes.clone(), password) {
        Ok(plain) => Ok(plain),
        Err(DecryptError::Unimplemented(what)) if what.contains(".xls") => {
            match calamine::Xls::new(Cursor::new(&bytes)).map(drop) {
                Err(calamine::XlsError::Password) => {
                    Err(Error::unsupported("an .xls file with a password").hint("save it as .xlsx"))
                }
                _ => Ok(bytes),
            }
        }
        Err(DecryptError::Unimplemented(what)) if what != "SHA1" => {
            Err(Error::unsupported(format!("a workbook that is encrypted with {what}")))
        }
        Err(_) => Ok(of_2010(&bytes, password).unwrap_or(bytes)),
    }
}

/// SHA-1 and AES-128, as Excel 2010 and Apache POI encrypt, which the library lacks.
fn of_2010(bytes: &[u8], password: &str) -> Option<Vec<u8>> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).ok()?;
    let mut stream = |name: &str| {
        let mut content = Vec::new();
        file.open_stream(name).ok()?.read_to_end(&mut content).ok().map(|_| content)
    };
    let (info, package) = (stream("EncryptionInfo")?, stream("EncryptedPackage")?);
    let tree = Tree::parse(str::from_utf8(info.get(8..)?).ok()?).ok()?;
    let text = |path: &str| Some(XPath::new(path).ok()?.text(&tree, Tree::ROOT).into_owned());
    let binary = |path: &str| BASE64_STANDARD.decode(text(path)?).ok();
    let hash = |one: &[u8], other: &[u8]| {
        Sha1::new().chain_update(one).chain_update(other).finalize().to_vec()
    };
    let open = |key: &[u8], start: &[u8], mut data: Vec<u8>| {
        cbc::Decryptor::<aes::Aes128>::new_from_slices(key.get(..16)?, start.get(..16)?)
            .ok()?
            .decrypt_padded::<NoPadding>(&mut data)
            .ok()?;
        Some(data)
    };
    let (salt, rounds) = (
        binary("//*:encryptedKey/@saltValue")?,
        text("//*:encryptedKey/@spinCount")?.parse::<u32>().ok()?,
    );
    let first = hash(&salt, &Vec::from_iter(password.encode_utf16().flat_map(u16::to_le_bytes)));
    let last =
        (0..rounds.min(MOST_ROUNDS)).fold(first, |own, round| hash(&round.to_le_bytes(), &own));
    let (key, salt) = (
        open(&hash(&last, &KEY_BLOCK), &salt, binary("//*:encryptedKey/@encryptedKeyValue")?)?,
        binary("//*:keyData/@saltValue")?,
    );
    let (length, segments) = package.split_first_chunk()?;
    let segments = segments
        .chunks(SEGMENT_BYTES)
        .zip(0u32..)
        .map(|(own, at)| open(&key, &hash(&salt, &at.to_le_bytes()), own.to_vec()));
    let mut plain = segments.collect::<Option<Vec<_>>>()?.concat();
    plain.truncate(u64::from_le_bytes(*length) as usize);
    Some(plain)
}
