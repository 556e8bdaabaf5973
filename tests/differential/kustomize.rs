//! What preshift builds of generated kustomizations, against `kustomize build`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::servers::{program, say};
use crate::support::{Run, Scratch};

const HOST: (&str, &str) = ("metal3.io/v1alpha1", "BareMetalHost");
const IMAGE: (&str, &str) = ("agent-install.openshift.io/v1beta1", "InfraEnv");
/// Those of the base.
const RESOURCES: [((&str, &str), &str); 3] = [(HOST, "n1"), (HOST, "n2"), (IMAGE, "image")];

const CONFIGURATION: &str = "\
nameReference:
- kind: InfraEnv
  fieldSpecs: [{kind: BareMetalHost, path: spec/imageRef/name}]
namespace: [{kind: BareMetalHost, path: spec/home, create: true}]
commonLabels: [{kind: InfraEnv, path: spec/selector/matchLabels, create: true}]
images: [{kind: InfraEnv, path: spec/release}]
varReference: [{kind: InfraEnv, path: spec/note}]
";

#[test]
fn generated_trees_build_alike() {
    let Some(kustomize) = program("kustomize") else { return };
    let (mut built, mut refused) = (0, 0);
    for seed in 0..40 {
        let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(seed));
        write_tree(&scratch, &mut rng);
        let theirs = build(&kustomize, scratch.path(), "top");
        let tree = || ["base", "middle", "part", "top"].map(|it| scratch.read(&format!("{it}/kustomization.yaml")));
        let report = scratch.run(&["check", "--format", "json"]).json();
        let is_failure = |finding: &&Value| {
            finding["severity"] == "error" && finding["code"].as_str().is_some_and(|it| it.starts_with("kustomize/"))
        };
        let failure = report["findings"].as_array().unwrap().iter().find(is_failure);
        assert_eq!(
            theirs.status != 0,
            failure.is_some(),
            "seed {seed}: {} {failure:?}\n{}",
            theirs.stderr,
            tree().join("\n")
        );
        if theirs.status != 0 {
            refused += 1;
            continue;
        }
        // Kustomize itself puts our text into its own order and style.
        let ours = scratch.run(&["render", "top/kustomization.yaml"]).stdout;
        let lines = ours.lines().map(|line| if line.starts_with("==> ") { "---" } else { line });
        let again = Scratch::new();
        again.write("all.yaml", lines.collect::<Vec<_>>().join("\n") + "\n");
        again.write("kustomization.yaml", "resources: [all.yaml]\n");
        let ours = build(&kustomize, again.path(), ".");
        assert_eq!(
            checked(&ours.stdout),
            checked(&theirs.stdout),
            "seed {seed}: {}\n{}",
            ours.stderr,
            tree().join("\n")
        );
        built += 1;
    }
    say(&format!("kustomize: {built} trees built alike, and {refused} were refused by both"));
    assert!(built >= 20 && refused >= 3);
}

#[test]
fn the_example_builds() {
    let Some(kustomize) = program("kustomize") else { return };
    let built = build(&kustomize, Scratch::example("kustomize").path(), ".");
    assert!(built.stdout.contains("clusterName: reef"), "{}", built.stderr);
}

fn build(kustomize: &Path, folder: &Path, target: &str) -> Run {
    Run::of(Command::new(kustomize).args(["build", target]).current_dir(folder))
}

/// Without the generated ConfigMap, which holds nothing that is checked.
fn checked(stream: &str) -> Vec<&str> {
    stream.split("---\n").filter(|document| !document.contains("kind: ConfigMap")).collect()
}

/// `top` lists `middle`, which lists `base` and the component `part`.
fn write_tree(scratch: &Scratch, rng: &mut Rng) {
    let resource = |((api, kind), name): ((&str, &str), &str)| {
        let spec = json!({
            "cards": [{"name": "eno1", "mtu": 1500}, {"name": "eno10", "mtu": 9000}],
            "inner": {"left": "a.b.c", "right": {"count": 3}},
            "imageRef": {"name": "image"},
            "release": "ocp:4.18",
            "note": "for $(FIRST)",
        });
        let labels = json!({"infraenvs.agent-install.openshift.io": "image", "rack": name});
        json!({"apiVersion": api, "kind": kind, "metadata": {"name": name, "labels": labels}, "spec": spec}).to_string()
    };
    scratch.write("base/all.yaml", RESOURCES.map(resource).join("\n---\n"));
    scratch.write("base/configuration.yaml", CONFIGURATION);
    scratch.write("top/schema.json", schema().to_string());
    let mut base = json!({"resources": ["all.yaml"], "configMapGenerator": [{"name": "site", "literals": ["word=one", "size=xl"]}]});
    if rng.bool() {
        base["configurations"] = json!(["configuration.yaml"]);
        base["vars"] = json!([{"name": "FIRST", "objref": {"apiVersion": HOST.0, "kind": HOST.1, "name": "n1"}}]);
    }
    let mut top = json!({"resources": ["../middle"]});
    if rng.u8(..4) == 0 {
        top["openapi"] = json!({"path": "schema.json"});
    }
    let part = json!({"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"});
    let middle = json!({"resources": ["../base"], "components": ["../part"]});
    scratch.write("base/kustomization.yaml", base.to_string());
    for (folder, mut settings) in [("part", part), ("middle", middle), ("top", top)] {
        for number in 0..rng.u8(1..4) {
            let (key, value) = step(rng, &|text| {
                scratch.write(format!("{folder}/{number}.yaml"), text);
                format!("{number}.yaml")
            });
            match (&mut settings[key], value) {
                (Value::Array(all), Value::Array(more)) => all.extend(more),
                (own, value) => *own = value,
            }
        }
        scratch.write(format!("{folder}/kustomization.yaml"), settings.to_string());
    }
}

/// It has hosts' cards merged by their names.
fn schema() -> Value {
    let cards = json!({
        "type": "array",
        "items": {"type": "object"},
        "x-kubernetes-patch-merge-key": "name",
        "x-kubernetes-patch-strategy": "merge",
    });
    json!({"definitions": {"host": {
        "type": "object",
        "properties": {"spec": {"type": "object", "properties": {"cards": cards}}},
        "x-kubernetes-group-version-kind": [{"group": "metal3.io", "version": "v1alpha1", "kind": HOST.1}],
    }}})
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// One key of a kustomization with its value. `store` writes a file, and gives its name.
fn step(rng: &mut Rng, store: &dyn Fn(String) -> String) -> (&'static str, Value) {
    let word = format!("w{}", rng.u16(..));
    match rng.u8(..14) {
        0 => ("namespace", json!(word)),
        1 => (pick(rng, &["namePrefix", "nameSuffix"]), json!(word)),
        2 => (pick(rng, &["commonLabels", "commonAnnotations"]), json!({"tier": word})),
        3 => ("labels", json!([{"pairs": {"zone": word}, "includeSelectors": rng.bool()}])),
        4 => ("images", json!([{"name": "ocp", pick(rng, &["newName", "newTag"]): word}])),
        5 => {
            ("configMapGenerator", json!([{"name": "site", "behavior": "merge", "literals": [format!("word={word}")]}]))
        }
        6 => ("patchesStrategicMerge", json!([store(merge_patch(rng, &word))])),
        7 => ("patches", json!([{"patch": merge_patch(rng, &word)}])),
        8 => ("patches", json!([{"path": store(merge_patch(rng, &word)), "target": target(rng)}])),
        9 => ("patches", json!([{"patch": operations(rng, &word), "target": target(rng)}])),
        10 => {
            let rename = json!([{"op": "replace", "path": "/metadata/name", "value": word}]).to_string();
            ("patches", json!([{"patch": rename, "target": {"kind": IMAGE.1}}]))
        }
        11 => {
            let target = json!({"kind": HOST.1, "name": "n1"});
            ("patchesJson6902", json!([{"path": store(operations(rng, &word)), "target": target}]))
        }
        _ => ("replacements", json!([replacement(rng)])),
    }
}

fn target(rng: &mut Rng) -> Value {
    let targets = [
        json!({"kind": HOST.1}),
        json!({"name": "n."}),
        json!({"name": "n2|image", "version": "v1.*"}),
        json!({"group": "metal3.io", "labelSelector": "rack!=n1"}),
        json!({"labelSelector": "rack in (n1,image),!absent"}),
        json!({"kind": IMAGE.1, "annotationSelector": "tier"}),
    ];
    pick(rng, &targets)
}

fn merge_patch(rng: &mut Rng, word: &str) -> String {
    let ((api, kind), name) = pick(rng, &RESOURCES);
    let specs = [
        json!({"cards": [{"name": word, "mtu": 1400}]}),
        json!({"cards": [{"name": "eno10", "speed": word}]}),
        json!({"inner": {"left": word, "new": {"deep": word, "gone": null}}}),
        json!({"inner": {"right": null}}),
        json!({"inner": {"$patch": "replace", "left": word}}),
        json!({"inner": {"right": {"$patch": "delete"}}}),
    ];
    let mut patch = json!({"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": pick(rng, &specs)});
    if rng.u8(..20) == 0 {
        patch["metadata"]["name"] = json!("absent");
    }
    patch.to_string()
}

fn operations(rng: &mut Rng, word: &str) -> String {
    let all = [
        json!({"op": "add", "path": "/spec/cards/-", "value": {"name": word}}),
        json!({"op": "add", "path": "/spec/cards/0", "value": {"name": format!("x{word}")}}),
        json!({"op": "add", "path": "/metadata/annotations/a~1b", "value": word}),
        json!({"op": "replace", "path": "/spec/inner/left", "value": word}),
        json!({"op": "replace", "path": "/spec/inner/right/count", "value": 4}),
        json!({"op": "replace", "path": "/spec/absent", "value": [word]}),
        json!({"op": "remove", "path": "/spec/cards/1"}),
        json!({"op": "copy", "from": "/spec/inner", "path": "/spec/outer"}),
        json!({"op": "move", "from": "/spec/inner/right", "path": "/spec/right"}),
        json!({"op": "test", "path": "/spec/inner/left", "value": "a.b.c"}),
    ];
    let chosen: BTreeMap<_, _> = (0..2).map(|_| rng.usize(..all.len())).map(|index| (index, &all[index])).collect();
    json!(Vec::from_iter(chosen.values())).to_string()
}

fn replacement(rng: &mut Rng) -> Value {
    let sources = [
        json!({"kind": "ConfigMap", "name": "site", "fieldPath": "data.word"}),
        json!({"kind": "ConfigMap", "fieldPath": "data.size"}),
        json!({"kind": IMAGE.1}),
        json!({"name": "n2", "fieldPath": "spec.cards.0.name"}),
        json!({"name": "n1", "fieldPath": "spec.release", "options": {"delimiter": ":", "index": 0}}),
    ];
    let fields = [
        ("spec.inner.left", json!({})),
        ("spec.inner.left", json!({"delimiter": ".", "index": rng.i8(-1..5)})),
        ("spec.cards.*.label", json!({"create": true})),
        ("spec.cards.[name=eno1].label", json!({"create": true})),
        ("spec.made.0.[a.b/c]", json!({"create": true})),
        ("spec.cards.1.name", json!({})),
    ];
    let ((field, options), reject) = (pick(rng, &fields), if rng.bool() { json!([{"name": "n2"}]) } else { json!([]) });
    let target = json!({"select": {"kind": HOST.1}, "reject": reject, "fieldPaths": [field], "options": options});
    json!({"source": pick(rng, &sources), "targets": [target]})
}
