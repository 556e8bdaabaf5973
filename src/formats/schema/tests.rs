use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::mode::Mode;
use super::*;
use crate::formats::yaml;
use crate::source::{Sources, embedded};

const INSTALL_CONFIG: &str = include_str!("../../../schemas/install-config.schema.json");
const AGENT_CONFIG: &str = include_str!("../../../schemas/agent-config.schema.json");
const NMSTATE: &str = include_str!("../../../schemas/nmstate.schema.json");
const FLEET: &str = include_str!("../../../schemas/fleet.schema.json");

fn built(schema: &Json) -> &'static Schema {
    Box::leak(Box::new(Schema::built_in(schema.to_string().leak())))
}

fn mismatches(schema: &'static Schema, mode: Mode, text: &str) -> Vec<Mismatch> {
    let sources = Sources::default();
    let file = sources.add("a.yaml".into(), text.into());
    let (mut root, head) = (yaml::parse(file).documents.remove(0), file.first_line());
    match mode {
        Mode::Go => schema.decode_as_go(file, &mut root, head, false).mismatches,
        Mode::Strict => schema.check_strictly(None, file, head.holding(""), &root).mismatches,
    }
}

/// A document that follows the schema except for an occasional mistake. It holds nothing that a mode
/// reads in its own way: no null, no empty text or list, no key in other case, no number for a text.
fn generate(root: &Json, schema: &Json, rng: &mut Rng) -> Json {
    let schema = schema["$ref"].as_str().map_or(schema, |reference| root.pointer(&reference[1..]).unwrap());
    let types: Vec<&str> =
        schema["type"].as_array().into_iter().flatten().chain([&schema["type"]]).filter_map(Json::as_str).collect();
    let is_rare = |rng: &mut Rng| rng.u8(..24) == 0;
    if is_rare(rng) {
        let any = [json!({}), json!([[]]), json!("word"), json!(true), json!(1.5), json!(7)];
        return any[rng.usize(..if types.contains(&"string") { 2 } else { any.len() })].clone();
    }
    let choices = schema["enum"].as_array().into_iter().flatten().filter(|choice| **choice != "");
    if let Some(choice) = rng.choice(choices.collect::<Vec<_>>()).filter(|_| rng.u8(..6) > 0) {
        return choice.clone();
    }
    let most = schema["maxItems"].as_u64().filter(|_| rng.bool()).unwrap_or(1);
    match types.first().copied() {
        Some("object") => {
            let mut map = json!({});
            let properties: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
            for &(key, property) in &properties {
                let is_required = schema["required"].as_array().is_some_and(|keys| keys.contains(&json!(key)));
                if if is_required { !is_rare(rng) } else { rng.usize(..properties.len()) < 2 } {
                    map[key] = generate(root, property, rng);
                }
            }
            // Paths are compared without their numbers, and ours leave out such a key.
            if schema["additionalProperties"].is_object() {
                map["0"] = generate(root, &schema["additionalProperties"], rng);
            } else if is_rare(rng) {
                map["surplus"] = json!("word");
            }
            map
        }
        Some("array") => (0..most + rng.u64(..2)).map(|_| generate(root, &schema["items"], rng)).collect(),
        Some("integer") => {
            let bound = schema[if rng.bool() { "minimum" } else { "maximum" }].as_i64();
            json!(bound.unwrap_or(100) + rng.i64(-1..=1))
        }
        Some("boolean") => json!(rng.bool()),
        _ => json!(["one", "two", "three"][rng.usize(..3)]),
    }
}

/// Every schema that is walked, with its mode.
fn schemas() -> Vec<(Json, Mode)> {
    let read = |text: &str| serde_json::from_str::<Json>(text).unwrap();
    // An NMState document gets a walk of its own.
    let agent_config = AGENT_CONFIG.replace(r#"{"$ref": "nmstate.schema.json"}"#, "{}");
    let mut all =
        vec![(read(INSTALL_CONFIG), Mode::Go), (read(&agent_config), Mode::Go), (read(NMSTATE), Mode::Strict)];
    let fleet = read(FLEET);
    for kind in fleet["$defs"].as_object().unwrap().keys().filter(|name| name.starts_with(char::is_uppercase)) {
        let mut of_kind = fleet.clone();
        of_kind["$ref"] = json!(format!("#/$defs/{kind}"));
        all.push((of_kind, Mode::Strict));
    }
    all
}

#[test]
fn the_jsonschema_crate_objects_at_the_same_places() {
    const DOCUMENTS: u64 = 600;
    let keys = |path: &str, separator: char| -> Vec<String> {
        path.split(separator).filter(|key| key.contains(char::is_alphabetic)).map(str::to_owned).collect()
    };
    let mut kinds = std::collections::HashSet::new();
    for (json, mode) in schemas() {
        let (ours, theirs) = (built(&json), jsonschema::validator_for(&json).unwrap());
        let mut valid = 0;
        for seed in 0..DOCUMENTS {
            let document = generate(&json, &json, &mut Rng::with_seed(seed));
            let found = mismatches(ours, mode, &format!("{document:#}"));
            let places: BTreeSet<_> = found.iter().map(|mismatch| keys(&mismatch.path, '.')).collect();
            let wanted = theirs.iter_errors(&document).map(|error| keys(&error.instance_path().to_string(), '/'));
            assert_eq!(places, wanted.collect(), "seed {seed}: {document:#}");
            kinds.extend(found.iter().map(|mismatch| std::mem::discriminant(&mismatch.fault)));
            valid += u64::from(found.is_empty());
        }
        assert!((DOCUMENTS / 30..DOCUMENTS * 19 / 20).contains(&valid), "{valid} of {} are valid", json["title"]);
    }
    // An unknown and a missing key, a wrong type, and a value that is not listed, out of range, or one too many.
    assert!(kinds.len() >= 6, "{kinds:?}");
}

#[test]
fn a_schema_in_lines_objects_as_the_whole_does() {
    for (whole, lines, mode) in [
        (INSTALL_CONFIG, embedded!("schemas/install-config.schema.json"), Mode::Go),
        (NMSTATE, embedded!("schemas/nmstate.schema.json"), Mode::Strict),
    ] {
        assert!(lines.lines().count() > 10);
        let json: Json = serde_json::from_str(whole).unwrap();
        let schemas = [built(&json), Box::leak(Box::new(Schema::built_in(lines)))];
        for seed in 0..300 {
            let document = format!("{:#}", generate(&json, &json, &mut Rng::with_seed(seed)));
            let [whole, in_lines] = schemas.map(|schema| format!("{:?}", mismatches(schema, mode, &document)));
            assert_eq!(whole, in_lines, "seed {seed}: {document}");
        }
    }
}

#[test]
fn each_mode_departs_from_json_schema_as_its_programs_do() {
    let schema = built(&json!({
        "type": "object",
        "required": ["name"],
        "additionalProperties": false,
        "properties": {
            "name": {"type": "string"},
            "size": {"type": "integer"},
            "mtu": {"type": ["integer", "string"]},
            "up": {"type": "boolean"},
            "mode": {"type": "string", "enum": ["4.1"]},
            "tags": {"type": "array", "uniqueItems": true, "items": {"type": "string"}}
        },
        "x-traps": {"label": "Write `tags`."}
    }));
    for (text, go, strict) in [
        ("name: 7", "", ""),
        ("Name: a", "", "UnknownKey"),
        ("name: ''", "Missing", ""),
        ("name: null", "Missing", "Missing"),
        ("nmae: a", "Missing", "UnknownKey"),
        ("{name: a, name: b}", "DuplicateKey", ""),
        ("{name: a, size: null}", "", ""),
        ("{name: a, size: 3.0}", "", ""),
        ("{name: a, size: '3'}", "WrongType", "WrongType"),
        ("{name: a, size: <size>}", "", ""),
        ("{name: a, mtu: '9000'}", "WrongType", ""),
        ("{name: a, mtu: big}", "WrongType", "WrongType"),
        ("{name: a, up: yes}", "", ""),
        ("{name: a, up: 1}", "WrongType", ""),
        ("{name: a, mode: 4.10}", "", "NotListed"),
        ("{name: a, tags: [b, b]}", "Repeated", "Repeated"),
        ("label: a", "MisplacedKey", "MisplacedKey"),
        ("<key>: a", "", ""),
    ] {
        let verdict = |mode| -> String {
            let faults = mismatches(schema, mode, text).into_iter().map(|mismatch| format!("{:?}", mismatch.fault));
            faults.map(|fault| fault.split(' ').next().unwrap().to_owned()).collect()
        };
        assert_eq!([verdict(Mode::Go), verdict(Mode::Strict)], [go, strict], "{text}");
    }
}

#[test]
fn a_repeated_key_is_found_in_a_map_of_any_size() {
    let schema = built(&json!({"type": "object"}));
    for size in [1, 15, 16, 17, 300] {
        let text: String = (0..size).map(|key| format!("key{key}: a\n")).collect();
        assert!(mismatches(schema, Mode::Go, &text).is_empty());
        let found = mismatches(schema, Mode::Go, &(text + "KEY0: b\n"));
        assert!(matches!(found[..], [Mismatch { fault: Violation::DuplicateKey { differs_in_case: true, .. }, .. }]));
    }
}
