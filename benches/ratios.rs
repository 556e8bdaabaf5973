//! Whole processes timed side by side, against the targets in `docs/measurements.md`.
//!
//! Needs `haproxy` and GNU `time`. Fails if a target is missed.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

const RUNS: usize = 15;
const FILES: [&str; 4] = ["install-config.yaml", "haproxy.cfg", "dnsmasq.conf", "cluster.hosts"];

fn main() -> ExitCode {
    let scratch = tempfile::tempdir().unwrap();
    let folder = |name: &str| scratch.path().join(name);
    let one = sites(&folder("one"), 1);
    let (hundred, thousand) = (sites(&folder("100"), 100), sites(&folder("1000"), 1000));
    let all_files = (0..1000).flat_map(|index| FILES.map(|file| format!("site{index}/{file}")));
    let cat =
        Job { folder: thousand.folder.clone(), command: ["cat".to_owned()].into_iter().chain(all_files).collect() };
    let haproxy = Job::new(&one.folder, &["haproxy", "-c", "-f", "site0/haproxy.cfg"]);

    let mut passed = compare("one site against `haproxy -c`", &one, &haproxy, 0.5);
    passed &= compare("1,000 sites against `cat`", &thousand, &cat, 10.0);
    passed &= judge("1,000 sites, peak memory in MB", thousand.megabytes(), 200.0);
    for (what, large, small) in [
        ("1,000 sites against 100", thousand, hundred),
        ("5,000 nodes against 500", nodes(&folder("n5000"), 5000), nodes(&folder("n500"), 500)),
        ("200,000 records against 20,000", records(&folder("r200"), 200_000), records(&folder("r20"), 20_000)),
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
        Self::new(
            folder,
            &[env!("CARGO_BIN_EXE_preshift"), "check", "--openshift-version", "4.18", "--fail-on", "warning"],
        )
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

/// Compares medians. The two take turns, so that both meet the same load.
fn compare(what: &str, job: &Job, against: &Job, target: f64) -> bool {
    let (ours, theirs): (Vec<_>, Vec<_>) = (0..RUNS).map(|_| (job.time(), against.time())).unzip();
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

/// Correct sites, each with names, addresses and MACs of its own.
fn sites(folder: &Path, count: usize) -> Job {
    for file in FILES {
        let text = example(&format!("upi-dnsmasq/{file}"));
        for index in 0..count {
            let (high, low) = (index / 250 + 1, index % 250);
            let text =
                text.replace("name: lab", &format!("name: site{index}")).replace("lab.", &format!("site{index}."));
            let text = text
                .replace("10.10.0.", &format!("10.{high}.{low}."))
                .replace(":0a:00:", &format!(":{high:02x}:{low:02x}:"));
            write(folder.join(format!("site{index}/{file}")), &text);
        }
    }
    Job::check(folder)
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
