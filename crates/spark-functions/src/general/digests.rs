//! Checksums and hashes.

use arrow::array::ArrayRef;
use aws_lc_rs::{digest, hmac as keyed};
use hmac::{Hmac, KeyInit, Mac};
use md5::{Digest, Md5};
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{Arguments, Expr, Function, Type, hash};

use crate::scalar;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar(&["crc32"], |call| {
            Ok(Expr::rowwise(call.name, call.typed(1, &[Type::Binary])?, Type::Long, |rows| {
                rows.map(|bytes: &[u8]| Ok(Some(i64::from(crc32fast::hash(bytes)))))
            }))
        }),
        scalar(&["md5"], |call| in_hex(call, |bytes, out| write_hex(&Md5::digest(bytes), out))),
        scalar(&["sha", "sha1"], |call| {
            in_hex(call, |bytes, out| write_sha(&digest::SHA1_FOR_LEGACY_USE_ONLY, bytes, out))
        }),
        scalar(&["sha2"], sha2),
        scalar(&["hmac"], hmac),
        scalar(&["hash"], |call| combined(call, Type::Int, hash::murmur3)),
        scalar(&["xxhash64"], |call| combined(call, Type::Long, hash::xxhash64)),
    ]
}

fn write_hex(bytes: &[u8], out: &mut Vec<u8>) -> bool {
    out.resize(bytes.len() * 2, 0);
    hex::encode_to_slice(bytes, out).is_ok()
}

fn write_sha(algorithm: &'static digest::Algorithm, bytes: &[u8], out: &mut Vec<u8>) -> bool {
    write_hex(digest::digest(algorithm, bytes).as_ref(), out)
}

fn in_hex(call: Arguments<'_>, write: fn(&[u8], &mut Vec<u8>) -> bool) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, call.typed(1, &[Type::Binary])?, Type::String, move |rows| {
        rows.write(|bytes: &[u8], out| Ok(write(bytes, out)))
    }))
}

fn sha2(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, call.typed(2, &[Type::Binary, Type::Int])?, Type::String, |rows| {
        rows.write(|(bytes, bits): (&[u8], i32), out| {
            let algorithm = match bits {
                224 => &digest::SHA224,
                0 | 256 => &digest::SHA256,
                384 => &digest::SHA384,
                512 => &digest::SHA512,
                _ => return Ok(false),
            };
            Ok(write_sha(algorithm, bytes, out))
        })
    }))
}

fn hmac(call: Arguments<'_>) -> Result<Expr> {
    let mut arguments = call.typed(2, &[Type::Binary, Type::Binary, Type::String])?;
    arguments.resize(3, Expr::string("SHA-256"));
    Ok(Expr::rowwise(call.name, arguments, Type::Binary, |rows| {
        rows.map(|(key, message, name): (&[u8], &[u8], &str)| sign(key, message, name).map(Some))
    }))
}

fn sign(key: &[u8], message: &[u8], name: &str) -> Result<Vec<u8>> {
    let algorithm = match name.to_uppercase().as_str() {
        "MD5" => None,
        "SHA-1" | "SHA1" => Some(keyed::HMAC_SHA1_FOR_LEGACY_USE_ONLY),
        "SHA-224" | "SHA224" => Some(keyed::HMAC_SHA224),
        "SHA-256" | "SHA256" => Some(keyed::HMAC_SHA256),
        "SHA-384" | "SHA384" => Some(keyed::HMAC_SHA384),
        "SHA-512" | "SHA512" => Some(keyed::HMAC_SHA512),
        _ => {
            return Err(Error::bad_value(format!("hmac has no algorithm {}", quoted(name)))
                .condition("INVALID_PARAMETER_VALUE.HMAC_ALGORITHM")
                .hint("use SHA-224, SHA-256, SHA-384, SHA-512, SHA-1 or MD5"));
        }
    };
    if key.is_empty() {
        return Err(Error::bad_value("the key of hmac is empty")
            .condition("INVALID_PARAMETER_VALUE.HMAC_CRYPTO_ERROR"));
    }
    Ok(match algorithm {
        Some(algorithm) => keyed::sign(&keyed::Key::new(algorithm, key), message).as_ref().to_vec(),
        None => {
            let signer = Hmac::<Md5>::new_from_slice(key).map_err(Error::internal)?;
            signer.chain_update(message).finalize().into_bytes().to_vec()
        }
    })
}

fn combined(
    call: Arguments<'_>,
    output: Type,
    mix: fn(&ArrayRef, &Type, &mut [u64]),
) -> Result<Expr> {
    call.expect(1..=usize::MAX)?;
    let arguments = call.exprs()?;
    if arguments.iter().any(|own| own.data_type.contains(&|own| matches!(own, Type::Map(..)))) {
        return Err(Error::invalid(format!("{} cannot take a map", call.name))
            .condition("DATATYPE_MISMATCH.HASH_MAP_TYPE")
            .hint("pass array_sort(map_entries(...)) instead"));
    }
    if arguments.iter().any(|own| own.data_type.has_variant()) {
        return Err(Error::invalid(format!("{} cannot take a variant", call.name))
            .condition("DATATYPE_MISMATCH.HASH_VARIANT_TYPE")
            .hint("pass to_json(...) instead"));
    }
    Ok(Expr::rowwise(call.name, arguments, output, move |rows| {
        let mut hashes = vec![hash::SEED; rows.len];
        for (argument, data_type) in rows.arguments.iter().zip(rows.types) {
            mix(&argument.array(rows.len)?, data_type, &mut hashes);
        }
        match rows.output {
            Type::Int => rows.map_rows(|row| Ok(Some(hashes[row] as i32))),
            _ => rows.map_rows(|row| Ok(Some(hashes[row] as i64))),
        }
    }))
}
