//! Holds the protos and the coders against those of the `apache-beam` Python package.

use std::collections::BTreeMap;
use std::process::Command;

use bytes::Bytes;
use serde_json::Value as Json;

use crate::coder::{Coder, Context, Stamp, Value};
use crate::proto::{self, FunctionSpec, urn};

fn python(script: &str) -> String {
    let mut command = Command::new("python3");
    let command = command.args(["-c", script]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_protos_are_a_subset_of_beams() {
    assert_eq!(python(include_str!("protos.py")), "");
}

#[test]
fn the_coders_pass_beams_vectors() {
    let vectors: Vec<Json> = serde_json::from_str(&python(include_str!("vectors.py"))).unwrap();
    let mut untested = Vec::from(urn::CODERS);
    for vector in &vectors {
        let mut coders = BTreeMap::new();
        let Ok(coder) = Coder::new(&declare(&vector["coder"], &mut coders), &coders) else {
            continue;
        };
        let context = if vector["nested"] == true { Context::Nested } else { Context::Whole };
        let (encoded, value) = (latin1(&vector["encoded"]), value_of(&coder, &vector["value"]));
        let mut input = encoded.clone();
        assert_eq!(coder.decode(&mut input, context).as_ref(), Some(&value), "{vector}");
        assert!(input.is_empty(), "{vector}");
        if vector["coder"]["non_deterministic"] != true {
            let mut output = Vec::new();
            coder.encode(&value, context, &mut output).unwrap();
            assert_eq!(output, encoded, "{vector}");
        }
        untested.retain(|&kind| vector["coder"]["urn"] != kind);
    }
    assert_eq!(untested, [urn::LENGTH_PREFIX], "only this one has no vectors");
}

#[test]
fn a_length_prefix_stands_in_for_the_length_of_bytes_and_a_cut_element_waits() {
    let prefixed = |inner| Box::new(Coder::LengthPrefix(Box::new(inner)));
    let coder = Coder::Pair(prefixed(Coder::Varint), prefixed(Coder::Bytes));
    let value = Value::pair(Value::Integer(300), Value::Bytes("abc".into()));
    let mut encoded = Vec::new();
    coder.encode(&value, Context::Nested, &mut encoded).unwrap();
    assert_eq!(encoded, b"\x02\xac\x02\x03abc");
    for cut in 0..encoded.len() {
        let mut input = Bytes::from([&encoded, &encoded[..cut]].concat());
        assert_eq!(coder.decode_stream(&mut input), std::slice::from_ref(&value));
        assert_eq!(input, encoded[..cut]);
    }
}

fn declare(coder: &Json, coders: &mut BTreeMap<String, proto::Coder>) -> String {
    let parts = coder["components"].as_array().into_iter().flatten();
    let component_coder_ids = parts.map(|part| declare(part, coders)).collect();
    let spec = coder["urn"].as_str().map(FunctionSpec::named);
    let id = coders.len().to_string();
    coders.insert(id.clone(), proto::Coder { spec, component_coder_ids });
    id
}

fn latin1(text: &Json) -> Bytes {
    text.as_str().unwrap().chars().map(|c| u8::try_from(c).unwrap()).collect()
}

fn value_of(coder: &Coder, json: &Json) -> Value {
    match coder {
        Coder::Bytes => Value::Bytes(latin1(json)),
        Coder::Varint => Value::Integer(json.as_i64().unwrap()),
        Coder::Pair(key, value) => {
            Value::pair(value_of(key, &json["key"]), value_of(value, &json["value"]))
        }
        Coder::List(item) => {
            Value::List(json.as_array().unwrap().iter().map(|it| value_of(item, it)).collect())
        }
        Coder::LengthPrefix(inner) => value_of(inner, json),
        Coder::GlobalWindow => Value::GlobalWindow,
        Coder::Double => Value::Double(json.as_str().unwrap().parse::<f64>().unwrap().to_bits()),
        Coder::IntervalWindow => {
            let end = json["end"].as_i64().unwrap();
            Value::Interval(end.wrapping_sub(json["span"].as_i64().unwrap()), end)
        }
        Coder::Windowed { value, windows } => {
            let stamp = Stamp {
                milliseconds: json["timestamp"].as_i64().unwrap(),
                windows: value_of(windows, &json["windows"]).into(),
                pane: latin1(&json["pane"]),
            };
            Value::Windowed(stamp, value_of(value, &json["value"]).into())
        }
    }
}
