//! Whole processes timed side by side, against the targets in `docs/measurements.md`.
//!
//! Needs `haproxy`, `kustomize`, `ps` and GNU `time`. Fails if a target is missed. `PRESHIFT_BINARY` names another binary to time.

mod bundle;
mod editor;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

const RUNS: usize = 15;
const FILES: [&str; 4] = ["install-config.yaml", "haproxy.cfg", "dnsmasq.conf", "cluster.hosts"];
/// Each with the row of one further record.
const EXPORTS: [(&str, &str); 4] = [
    ("infoblox.csv", "arecord,NAME.acme.test,,ADDRESS,False,Inside,"),
    ("forward.dns", "NAME [AGE:3730002] 1200 A ADDRESS"),
    ("records.csv", r#""acme.test","NAME","A","ADDRESS","""#),
    ("records.txt", "NAME                A          1          0                    01:00:00        ADDRESS"),
];

fn main() -> ExitCode {
    let scratch = tempfile::tempdir().unwrap();
    let folder = |name: &str| scratch.path().join(name);
    let one = sites(&folder("one"), 1);
    let (hundred, thousand) = (sites(&folder("100"), 100), sites(&folder("1000"), 1000));
    let all_files = (0..1000).flat_map(|index| FILES.map(|file| format!("site{index}/{file}")));
    let cat =
        Job { folder: thousand.folder.clone(), command: ["cat".to_owned()].into_iter().chain(all_files).collect() };
    let haproxy = Job::new(&one.folder, &["haproxy", "-c", "-f", "site0/haproxy.cfg"]);

    let mut passed = compare("one site against `haproxy -c`", &one, &haproxy, 0.15);
    passed &= compare("1,000 sites against `cat`", &thousand, &cat, 2.0);
    passed &= judge("1,000 sites, peak memory in MB", thousand.megabytes(), 200.0);
    passed &= editor::measure(&one, &thousand);
    let (few, many) = (overlays(&folder("k300"), 300), overlays(&folder("k3000"), 3000));
    let kustomize = Job::new(&few.folder, &["kustomize", "build", "."]);
    passed &= compare("300 overlays against `kustomize build`", &few, &kustomize, 0.15);
    passed &= judge("3,000 overlays, peak memory in MB", many.megabytes(), 300.0);
    bundle::write(&folder("bundle/log-bundle.tar.gz"), 100_000_000);
    let explain = Job::preshift(&folder("bundle"), &["explain", "--log", "log-bundle.tar.gz"]);
    let list = Job::new(&explain.folder, &["tar", "-tzf", "log-bundle.tar.gz"]);
    passed &= compare("a log bundle of 100 MB against `tar -tzf`", &explain, &list, 3.0);
    passed &= judge("a log bundle of 100 MB, peak memory in MB", explain.megabytes(), 200.0);
    let zone = records(&folder("zone"), 200_000);
    for (file, row) in EXPORTS {
        let export = exported(&folder(file), file, row, 200_000);
        passed &= compare(&format!("200,000 records in {file} against a zone"), &export, &zone, 2.0);
    }
    for (what, large, small) in [
        ("3,000 overlays against 300", many, few),
        ("1,000 sites against 100", thousand, hundred),
        ("5,000 nodes against 500", nodes(&folder("n5000"), 5000), nodes(&folder("n500"), 500)),
        ("200,000 records against 20,000", records(&folder("r200"), 200_000), records(&folder("r20"), 20_000)),
        ("1,000 clusters on one dhcpd against 100", on_dhcpd(&folder("d1000"), 1000), on_dhcpd(&folder("d100"), 100)),
        (
            "1,000 clusters on one dnsmasq against 100",
            on_dnsmasq(&folder("m1000"), 1000),
            on_dnsmasq(&folder("m100"), 100),
        ),
        ("1,000 roles against 100", roles(&folder("p1000"), 1000), roles(&folder("p100"), 100)),
        ("200,000 known log lines against 20,000", log(&folder("l200"), 200_000), log(&folder("l20"), 20_000)),
    ] {
        passed &= compare(what, &large, &small, 12.0);
        passed &= judge(&format!("{what}, memory"), large.megabytes() / small.megabytes(), 12.0);
    }
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

struct Job {
    folder: PathBuf,
    command: Vec<String>,
}

impl Job {
    fn new(folder: &Path, command: &[&str]) -> Self {
        Self { folder: folder.to_owned(), command: command.iter().map(ToString::to_string).collect() }
    }

    fn check(folder: &Path) -> Self {
        Self::preshift(folder, &["check", "--openshift-version", "4.18", "--fail-on", "warning"])
    }

    fn preshift(folder: &Path, arguments: &[&str]) -> Self {
        let named = std::env::var_os("PRESHIFT_BINARY").map(|path| fs::canonicalize(path).unwrap());
        let binary = named.as_ref().map_or(env!("CARGO_BIN_EXE_preshift"), |path| path.to_str().unwrap());
        Self::new(folder, &[&[binary], arguments].concat())
    }

    fn time(&self) -> Duration {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).current_dir(&self.folder).stdout(Stdio::null());
        let start = Instant::now();
        assert!(command.status().unwrap().success(), "{} failed in {}", self.command[0], self.folder.display());
        start.elapsed()
    }

    fn megabytes(&self) -> f64 {
        let output =
            Command::new("time").args(["-f", "%M"]).args(&self.command).current_dir(&self.folder).output().unwrap();
        String::from_utf8(output.stderr).unwrap().trim().parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}

fn compare(what: &str, job: &Job, against: &Job, target: f64) -> bool {
    compare_times(what, || job.time(), || against.time(), target)
}

/// Compares medians. The two take turns, so that both meet the same load.
fn compare_times(what: &str, mut ours: impl FnMut() -> Duration, theirs: impl Fn() -> Duration, target: f64) -> bool {
    let (ours, theirs): (Vec<_>, Vec<_>) = (0..RUNS).map(|_| (ours(), theirs())).unzip();
    let [ours, theirs] = [ours, theirs].map(|mut times| {
        times.sort();
        times[RUNS / 2].as_secs_f64() * 1000.0
    });
    judge(&format!("{what}, {ours:.1} ms to {theirs:.1} ms"), ours / theirs, target)
}

fn judge(what: &str, figure: f64, target: f64) -> bool {
    println!("{what}: {figure:.2} (at most {target}){}", if figure <= target { "" } else { " MISSED" });
    figure <= target
}

fn example(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(path)).unwrap()
}

fn write(path: PathBuf, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// A text of the example, with names, addresses and MACs of its own.
fn numbered(text: &str, index: usize) -> String {
    let (high, low) = (index / 250 + 1, index % 250);
    text.replace("name: lab", &format!("name: site{index}"))
        .replace("lab.", &format!("site{index}."))
        .replace("10.10.0.", &format!("10.{high}.{low}."))
        .replace(":0a:00:", &format!(":{high:02x}:{low:02x}:"))
}

/// Correct sites, each with servers of its own.
fn sites(folder: &Path, count: usize) -> Job {
    for file in FILES {
        let text = example(&format!("upi-dnsmasq/{file}"));
        (0..count).for_each(|index| write(folder.join(format!("site{index}/{file}")), &numbered(&text, index)));
    }
    Job::check(folder)
}

/// A shared server's file: a head, and then one part for each cluster.
fn shared(folder: &Path, file: &str, head: &str, part: &str, count: usize) {
    let parts = (0..count).map(|index| numbered(part, index).replace("{site}", &format!("site{index}")));
    write(folder.join("servers").join(file), &(head.to_owned() + &parts.collect::<String>()));
}

/// Correct clusters behind one HAProxy, with their names on one dnsmasq, which also gets `more` for each.
fn on_shared_servers(folder: &Path, count: usize, more: &str) -> Job {
    let [config, haproxy, _, hosts] = FILES.map(|file| example(&format!("upi-dnsmasq/{file}")));
    (0..count).for_each(|index| write(folder.join(format!("site{index}/{}", FILES[0])), &numbered(&config, index)));
    let (defaults, services) = haproxy.split_at(haproxy.find("listen ").unwrap());
    let services = services.replace("listen ", "listen {site}-").replace("bind :", "bind 10.10.0.2:");
    shared(folder, "haproxy.cfg", defaults, &services, count);
    shared(folder, "cluster.hosts", "", &hosts, count);
    let names = format!("local=/lab.example.test/\naddress=/apps.lab.example.test/10.10.0.2\n{more}");
    shared(folder, "dnsmasq.conf", "server=10.0.0.1\naddn-hosts=/etc/cluster.hosts\n", &names, count);
    Job::check(folder)
}

/// A line for each of the example's nodes, from its MAC, name and address.
fn reservations(line: impl Fn(&str, &str, &str) -> String) -> String {
    let dnsmasq = example("upi-dnsmasq/dnsmasq.conf");
    let hosts = dnsmasq.lines().filter_map(|text| Some(Vec::from_iter(text.strip_prefix("dhcp-host=")?.split(','))));
    hosts.map(|fields| line(fields[0], fields[1], fields[2]) + "\n").collect()
}

fn on_dhcpd(folder: &Path, count: usize) -> Job {
    let subnet =
        "subnet 10.10.0.0 netmask 255.255.255.0 {\n  range 10.10.0.150 10.10.0.199;\n  option routers 10.10.0.1;\n}\n";
    let hosts = reservations(|mac, name, address| {
        format!("host {name}.lab.example.test {{ hardware ethernet {mac}; fixed-address {address}; }}")
    });
    shared(folder, "dhcpd.conf", "option domain-name-servers 10.0.0.2;\n", &(subnet.to_owned() + &hosts), count);
    on_shared_servers(folder, count, "")
}

fn on_dnsmasq(folder: &Path, count: usize) -> Job {
    let subnet = "domain=lab.example.test,10.10.0.0/24\ndhcp-range=set:{site},10.10.0.150,10.10.0.199,255.255.255.0\n\
                  dhcp-option=tag:{site},option:router,10.10.0.1\n";
    let hosts = reservations(|mac, name, address| format!("dhcp-host={mac},{name},{address}"));
    on_shared_servers(folder, count, &(subnet.to_owned() + &hosts))
}

/// One site beside a playbook of this many roles, each with variables and a template of its own.
fn roles(folder: &Path, count: usize) -> Job {
    let mut playbook = "- hosts: bastion\n  roles:\n".to_owned();
    for index in 0..count {
        let (role, mut defaults) = (folder.join(format!("roles/tool{index}")), String::new());
        let mut tasks = format!("- template:\n    src: tool.conf.j2\n    dest: /etc/tool{index}.conf\n");
        for user in 0..8 {
            writeln!(defaults, "tool{index}_user{user}: user{user}").unwrap();
            writeln!(tasks, "- user:\n    name: '{{{{ tool{index}_user{user} }}}}'").unwrap();
        }
        write(role.join("defaults/main.yml"), &defaults);
        write(role.join("tasks/main.yml"), &tasks);
        write(role.join("templates/tool.conf.j2"), &format!("owner = {{{{ tool{index}_user0 }}}}\n"));
        writeln!(playbook, "    - tool{index}").unwrap();
    }
    write(folder.join("site.yml"), &playbook);
    write(folder.join("inventory"), "[bastion]\nbastion.site0.example.test\n");
    sites(folder, 1)
}

/// One hub of this many single nodes, each an overlay that patches one base.
fn overlays(folder: &Path, count: usize) -> Job {
    const NETWORK: &str = "/spec/nodes/0/nodeNetwork";
    write(folder.join("base/cluster.yaml"), &example("fleet/clusters/tower.yaml"));
    write(folder.join("base/kustomization.yaml"), "resources: [cluster.yaml]\n");
    let mut hub = "resources:\n".to_owned();
    for index in 0..count {
        let name = format!("site{index}");
        let values = [
            ("/metadata/name", name.as_str()),
            ("/metadata/namespace", &name),
            ("/spec/clusterName", &name),
            ("/spec/machineNetwork/0/cidr", "10.10.0.0/24"),
            ("/spec/nodes/0/hostName", "n1.lab.acme.test"),
            ("/spec/nodes/0/bmcAddress", "redfish-virtualmedia://10.10.0.250/redfish/v1/Systems/1"),
            ("/spec/nodes/0/bootMACAddress", "52:54:00:0a:00:11"),
            (&format!("{NETWORK}/interfaces/0/macAddress"), "52:54:00:0a:00:11"),
            (&format!("{NETWORK}/config/interfaces/0/ipv4/address/0/ip"), "10.10.0.11"),
            (&format!("{NETWORK}/config/routes/config/0/next-hop-address"), "10.10.0.1"),
        ]
        .map(|(path, value)| format!("- op: replace\n  path: {path}\n  value: '{value}'\n"));
        let overlay = "resources: [../../base]\npatches:\n- path: patch.yaml\n  target: {kind: ClusterInstance}\n";
        write(folder.join(format!("overlays/{name}/patch.yaml")), &numbered(&values.concat(), index));
        write(folder.join(format!("overlays/{name}/kustomization.yaml")), overlay);
        writeln!(hub, "- overlays/{name}").unwrap();
    }
    write(folder.join("kustomization.yaml"), &hub);
    Job::check(folder)
}

/// An installer's log that says one known thing this many times.
fn log(folder: &Path, count: usize) -> Job {
    let said = "Get https://api.lab.example.test:6443/version: dial tcp 10.10.0.2:6443: connect: connection refused";
    let lines = (0..count).map(|attempt| format!("level=debug msg=\"attempt {attempt}: {said}\"\n"));
    write(folder.join("install.log"), &lines.collect::<String>());
    Job::preshift(folder, &["explain", "--log", "install.log"])
}

/// One site with this many more workers, each in DNS, DHCP and both ingress pools.
fn nodes(folder: &Path, count: usize) -> Job {
    let [config, mut haproxy, mut dnsmasq, mut hosts] = FILES.map(|file| example(&format!("upi-dnsmasq/{file}")));
    let mut members = String::new();
    for index in 2..count + 2 {
        let (high, low) = (index / 250 + 1, index % 250 + 1);
        writeln!(hosts, "10.10.{high}.{low} worker{index}.lab.example.test").unwrap();
        writeln!(dnsmasq, "dhcp-host=52:54:00:0b:{high:02x}:{low:02x},worker{index},10.10.{high}.{low}").unwrap();
        writeln!(members, "    server worker{index} 10.10.{high}.{low}:80 check").unwrap();
    }
    haproxy = haproxy.replace("\nlisten http\n", &(members.replace(":80 ", ":443 ") + "\nlisten http\n")) + &members;
    let config = config.replace("10.10.0.0/24", "10.10.0.0/16").replace("10.128.0.0/14", "10.128.0.0/9");
    for (file, text) in FILES.iter().zip([config, haproxy, dnsmasq.replace("255.255.255.0", "255.255.0.0"), hosts]) {
        write(folder.join(file), &text);
    }
    Job::check(folder)
}

/// One site whose zone also holds this many other machines.
fn records(folder: &Path, count: usize) -> Job {
    for file in
        ["install-config.yaml", "haproxy/haproxy.cfg", "dhcp/dhcpd.conf", "named/named.conf", "named/10.30.0.zone"]
    {
        write(folder.join(file), &example(&format!("upi-bind/{file}")));
    }
    let mut zone = example("upi-bind/named/acme.test.zone");
    (0..count).for_each(|index| {
        writeln!(zone, "desk{index} A 10.{}.{}.{}", 40 + index / 62_500, index / 250 % 250, index % 250 + 1).unwrap()
    });
    write(folder.join("named/acme.test.zone"), &zone);
    Job::check(folder)
}

/// The site of [`records`], with an export in place of BIND.
fn exported(folder: &Path, file: &str, row: &str, count: usize) -> Job {
    let own_dhcp = (file != "infoblox.csv").then_some("dhcp/dhcpd.conf");
    for file in ["install-config.yaml", "haproxy/haproxy.cfg"].into_iter().chain(own_dhcp) {
        write(folder.join(file), &example(&format!("upi-bind/{file}")));
    }
    let fixture = |file: &str| example(&format!("../tests/fixtures/exports/{file}"));
    if file == "forward.dns" {
        write(folder.join("reverse.dns"), &fixture("reverse.dns"));
    }
    let mut text = fixture(file);
    let further = (0..count).fold(String::new(), |rows, index| {
        let address = format!("10.{}.{}.{}", 40 + index / 62_500, index / 250 % 250, index % 250 + 1);
        rows + &row.replace("NAME", &format!("desk{index:06}")).replace("ADDRESS", &address) + "\n"
    });
    let at = text[..text.find("balancer").unwrap()].rfind('\n').unwrap() + 1;
    text.insert_str(at, &further);
    write(folder.join(file), &text);
    Job::check(folder)
}
