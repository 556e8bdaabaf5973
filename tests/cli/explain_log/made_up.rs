//! Made-up bundles of the cluster in `examples/upi-dnsmasq`.

use std::collections::BTreeMap;
use std::io::Write;

use serde_json::{Value, json};
use time::format_description::well_known::Rfc3339;
use time::macros::datetime;
use time::{Duration, OffsetDateTime};

use crate::support::{Scratch, repository};

/// When the bootstrap machine started.
pub const BOOT: OffsetDateTime = datetime!(2026-01-15 10:00 UTC);
pub const MASTERS: [&str; 3] = ["10.10.0.10", "10.10.0.11", "10.10.0.12"];
pub const SECRET: &str = "hunter2";

/// What healthy machines log for a while.
const NOISE: &str = "\
kubelet.sh[900]: Get \"https://localhost:6443/api\": dial tcp [::1]:6443: connect: connection refused
kubelet.sh[900]: Get \"https://api-int.lab.example.test:6443/api\": EOF
kubelet.sh[900]: Container runtime network not ready: NetworkPluginNotReady: No CNI configuration file
bootkube.sh[800]: Failed to create \"99_worker.yaml\": no matches for kind \"MachineConfig\"
bootkube.sh[800]: etcdctl failed. Retrying in 5 seconds...
";

#[derive(Clone, Default)]
pub struct Archive {
    /// A path that ends in a slash is a folder.
    members: BTreeMap<String, Vec<u8>>,
    /// After the boot.
    minutes: i64,
}

impl Archive {
    pub fn with(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.members.insert(path.to_owned(), content.into());
        self
    }

    pub fn without(mut self, start: &str) -> Self {
        self.members.retain(|path, _| !path.starts_with(start));
        self
    }

    pub fn gathered_after(self, minutes: i64) -> Self {
        Self { minutes, ..self }
    }

    pub fn tar(&self, top: &str) -> Vec<u8> {
        let mut tar = tar::Builder::new(Vec::new());
        for (path, content) in &self.members {
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(if path.ends_with('/') {
                tar::EntryType::Directory
            } else {
                tar::EntryType::Regular
            });
            header.set_size(content.len() as u64);
            header.set_mtime((BOOT + Duration::minutes(self.minutes)).unix_timestamp().try_into().unwrap());
            tar.append_data(&mut header, format!("{top}{path}"), content.as_slice()).unwrap();
        }
        tar.into_inner().unwrap()
    }

    pub fn tar_gz(&self, top: &str) -> Vec<u8> {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&self.tar(top)).unwrap();
        gzip.finish().unwrap()
    }

    pub fn unpack(&self, site: &Scratch, top: &str) {
        for (path, content) in &self.members {
            match path.ends_with('/') {
                true => std::fs::create_dir_all(site.path().join(top).join(path)).unwrap(),
                false => drop(site.write(format!("{top}{path}"), content)),
            }
        }
    }

    /// The JSON report and the text, as `explained` gives them.
    pub fn explain(&self, site: &Scratch) -> (Value, String) {
        site.write("log-bundle.tar.gz", self.tar_gz("log-bundle-1/"));
        explained(site, &["log-bundle.tar.gz"])
    }
}

/// Also requires that the text fits a small screen, and that neither report holds the secret.
#[track_caller]
pub fn explained(site: &Scratch, logs: &[&str]) -> (Value, String) {
    let [json, human] = ["json", "human"].map(|format| {
        let logs = logs.iter().flat_map(|log| ["--log", log]);
        let run = site.run(&["explain", "--format", format].into_iter().chain(logs).collect::<Vec<_>>());
        assert!(run.status == 0 && run.stderr.is_empty() && !run.stdout.contains(SECRET), "{run:#?}");
        run
    });
    println!("{}", human.stdout);
    assert!(human.stdout.lines().count() <= 24);
    (json.json(), human.stdout)
}

pub fn causes(report: &Value) -> Vec<&str> {
    report["verdict"].as_array().unwrap().iter().map(|cause| cause["id"].as_str().unwrap()).collect()
}

/// A journal in which the noise stops, and `last` goes on to the end.
pub fn journal(last: &str) -> String {
    NOISE.to_owned() + &"systemd[1]: Started libcrun container.\n".repeat(100) + &format!("{last}\n").repeat(3)
}

/// A service record. Each entry is a phase, a stage, a result and a message.
pub fn record(entries: &[[&str; 4]]) -> String {
    let entry = |(minute, [phase, stage, result, message]): (i64, &[&str; 4])| {
        let timestamp = (BOOT + Duration::minutes(minute)).format(&Rfc3339).unwrap();
        let mut entry =
            json!({"timestamp": timestamp, "phase": phase, "stage": stage, "result": result, "errorMessage": message});
        entry.as_object_mut().unwrap().retain(|_, value| value != "");
        entry
    };
    serde_json::to_string_pretty(&Vec::from_iter((0..).zip(entries).map(entry))).unwrap()
}

/// One that lasts a day, and was made this long before the boot.
pub fn certificate(hours: i64) -> String {
    let mut params = rcgen::CertificateParams::default();
    (params.not_before, params.not_after) = (BOOT - Duration::hours(hours), BOOT + Duration::hours(24 - hours));
    params.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap().pem()
}

pub fn list(items: &[Value]) -> String {
    serde_json::to_string_pretty(&json!({"apiVersion": "v1", "kind": "List", "items": items})).unwrap()
}

pub fn resource(kind: &str, name: &str, [condition, status, message]: [&str; 3]) -> Value {
    let conditions = json!([{"type": condition, "status": status, "message": message}]);
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "status": {"conditions": conditions}})
}

fn machine(bundle: Archive, folder: &str, name: &str, address: &str) -> Archive {
    let addresses =
        format!("2: ens3: <UP> mtu 1500\n    inet {address}/24 brd 10.10.0.255 scope global dynamic ens3\n");
    bundle
        .with(&format!("{folder}/network/hostname.txt"), format!("{name}.lab.example.test\n"))
        .with(&format!("{folder}/network/ip-addr.txt"), addresses)
        .with(&format!("{folder}/network/ip-route.txt"), "default via 10.10.0.1 dev ens3 proto dhcp metric 100\n")
        .with(&format!("{folder}/network/resolv.conf"), "nameserver 10.10.0.2\n")
        .with(&format!("{folder}/journals/kubelet.log"), journal("kubelet[900]: Pod started"))
}

/// The install-config as the installer keeps it: without its pull secret, and with the login of its proxy.
fn cluster_config() -> String {
    let config = std::fs::read_to_string(repository().join("examples/upi-dnsmasq/install-config.yaml")).unwrap();
    let proxy = format!("proxy: {{httpProxy: 'http://bob:{SECRET}@10.10.0.2:3128', noProxy: .example.test}}");
    let lines = config.lines().filter(|line| !line.starts_with("pullSecret")).chain(["pullSecret: ''", &proxy]);
    let block: String = lines.map(|line| format!("    {line}\n")).collect();
    format!(
        "apiVersion: v1\ndata:\n  install-config: |\n{block}kind: ConfigMap\nmetadata:\n  name: cluster-config-v1\n"
    )
}

/// A bootstrap that has started its API server, and waits for masters in which nothing is wrong.
pub fn waiting() -> Archive {
    let (start, end) = (["service start", "", "", ""], ["service end", "", "success", ""]);
    let pull = |result, message| ["stage end", "pull-release-image", result, message];
    let bundle = machine(Archive::default().gathered_after(40), "bootstrap", "bootstrap", "10.10.0.9")
        .with(
            "bootstrap/services/release-image.json",
            record(&[start, pull("failure", "EOF"), pull("success", ""), end]),
        )
        .with("bootstrap/services/bootkube.json", record(&[start, ["stage start", "cb-bootstrap", "", ""]]))
        .with("bootstrap/journals/release-image.log", "release-image-download.sh[700]: Pull failed. Retrying\n")
        .with("bootstrap/journals/bootkube.log", journal("bootkube.sh[800]: Pod Status: kube-apiserver DoesNotExist"))
        .with("bootstrap/network/netstat.txt", "tcp6  0  0 :::6443  :::*  LISTEN  -\n")
        .with("bootstrap/containers/etcd-1.inspect", format!("{SECRET} could not find self"))
        .with("failed-units.txt", "* node-image-finish.service loaded failed failed Node Image Finish\n")
        .with("rendered-assets/openshift/manifests/cluster-config.yaml", cluster_config())
        .with("rendered-assets/openshift/tls/kubelet-signer.crt", certificate(2))
        .with("resources/configmaps.json", format!("{SECRET} could not find self"))
        .with("resources/nodes.json", list(&[resource("Node", "master0", ["Ready", "True", ""])]));
    (0..).zip(MASTERS).fold(bundle, |bundle, (number, address)| {
        machine(bundle, &format!("control-plane/{address}"), &format!("master{number}"), address)
    })
}

pub fn bootstrapped() -> Archive {
    let entries = [["service start", "", "", ""], ["service end", "", "success", ""]];
    waiting().with("bootstrap/services/bootkube.json", record(&entries)).gathered_after(5)
}
