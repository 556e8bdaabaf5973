//! A made-up log bundle, whose logs compress about as well as real ones do.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

const LINES_PER_LOG: usize = 20_000;
/// The whole journal, which is compressed once more, repeats one log in this many.
const JOURNAL_EVERY: usize = 3;

/// Writes logs of three masters until the archive has about this many bytes.
pub fn write(path: &Path, bytes: u64) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut tar = tar::Builder::new(GzEncoder::new(File::create(path).unwrap(), Compression::default()));
    let mut random = fastrand::Rng::with_seed(1);
    for index in (0..).take_while(|_| fs::metadata(path).unwrap().len() < bytes) {
        let mut append = |name: String, content: &[u8]| {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            let path = format!("log-bundle-1/control-plane/10.10.0.1{}/{name}", index / JOURNAL_EVERY % 3);
            tar.append_data(&mut header, path, content).unwrap();
        };
        let log = log(&mut random);
        append(format!("containers/operator-{index}.log"), log.as_bytes());
        if index % JOURNAL_EVERY == 0 {
            let mut journal = GzEncoder::new(Vec::new(), Compression::default());
            journal.write_all(log.as_bytes()).unwrap();
            append(format!("journals/journal-{index}.log.gz"), &journal.finish().unwrap());
        }
    }
    tar.into_inner().unwrap().finish().unwrap();
}

/// One line in ten is a known one, as in the logs of a failing install.
fn log(random: &mut fastrand::Rng) -> String {
    let mut log = String::new();
    for line in 0..LINES_PER_LOG {
        let (minute, second, micros) = (line / 600, line / 10 % 60, random.u32(..1_000_000));
        let (pod, id) = (random.u8(..40), random.u64(..));
        write!(log, "I0115 10:{minute:02}:{second:02}.{micros:06} 1 controller.go:{}] ", 100 + pod).unwrap();
        match random.u8(..10) {
            0 => writeln!(
                log,
                r#"err="Get \"https://api-int.lab.example.test:6443/api/v1/pods\": dial tcp 10.10.0.2:6443: connect: connection refused""#
            ),
            1..4 => writeln!(log, r#""SyncLoop (PLEG): event for pod" pod="openshift-etcd/etcd-{pod}" id={id:016x}"#),
            4..7 => writeln!(log, "Status for clusteroperator/operator-{pod} changed: Progressing message is unchanged"),
            _ => writeln!(log, r#""Verifying that the volume is attached" name="config-{pod}" namespace="openshift-dns""#),
        }
        .unwrap();
    }
    log
}
