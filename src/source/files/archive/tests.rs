use std::io::{self, Read, Write};

use super::{Member, Unpacker, Visitor};
use crate::source::files::Overlay;

/// `a.log`, which holds `packed with xz`, in a tar archive that xz has compressed.
const TAR_XZ: &[u8] = include_bytes!("../../../../tests/fixtures/logs.tar.xz");

#[derive(Default)]
struct Texts(Vec<(String, String)>);

impl Visitor for Texts {
    fn wants(&self, member: &Member) -> bool {
        member.path.contains(".log")
    }

    fn file(&mut self, member: &Member, content: &mut dyn Read) -> io::Result<()> {
        let mut bytes = Vec::new();
        let read = content.read_to_end(&mut bytes);
        self.0.push((member.path.clone(), String::from_utf8_lossy(&bytes).into_owned()));
        read.map(drop)
    }

    fn folder(&mut self, _: &Member) {}
}

/// Each file with its text, and each problem.
fn read(bytes: &[u8]) -> (Vec<(String, String)>, Vec<String>) {
    let mut texts = Texts::default();
    let mut unpacker = Unpacker::new(&mut texts);
    unpacker.floor = 3 << 20;
    unpacker.stream(&Member::named("in"), &mut &*bytes);
    let problems = unpacker.problems.iter().map(|problem| format!("{}: {}", problem.path, problem.reason)).collect();
    (texts.0, problems)
}

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, name, *content).unwrap();
    }
    tar.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, content) in members {
        let file = zip.new_file(*name).compression_method(rawzip::CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start().unwrap();
        let mut writer = config.wrap(flate2::write::DeflateEncoder::new(&mut entry, flate2::Compression::fast()));
        writer.write_all(content).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    zip.finish().unwrap()
}

fn nested() -> Vec<u8> {
    let inner = gzip(&tar(&[("./b/c.log.gz", &gzip(b"deep")), ("key.pem", b"unwanted")]));
    zip(&[("x.tar.xz", TAR_XZ), ("outer.tar", &tar(&[("inner.tar.gz", &inner)]))])
}

#[test]
fn archives_within_archives_are_read_and_named() {
    let (files, problems) = read(&nested());
    let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    assert_eq!(files, [("in/x.tar.xz/a.log", "packed with xz\n"), ("in/outer.tar/inner.tar.gz/b/c.log.gz", "deep")]);
    assert!(problems.is_empty(), "{problems:?}");
}

#[test]
fn an_archive_that_is_cut_short_gives_what_it_has_and_says_so_once() {
    let long: String = (0..20_000).map(|number| format!("{number}\n")).collect();
    let whole = tar(&[("a.log", b"first"), ("b.log", long.as_bytes())]);
    for archive in [gzip(&whole), whole] {
        let (files, problems) = read(&archive[..archive.len() * 3 / 4]);
        assert!(files[0].1 == "first" && files[1].1.starts_with("0\n1\n"));
        assert_eq!(problems, ["in: it is cut short, as by a download that did not finish"]);
    }
    assert_eq!(read(&nested()[..300]).1, ["in: it is a zip archive whose end is missing"]);
}

#[test]
fn a_damaged_member_does_not_hide_the_next() {
    let (files, problems) = read(&tar(&[("a.log.gz", b"\x1F\x8Bnot gzip at all"), ("b.log", b"fine")]));
    assert_eq!((files.last().unwrap().1.as_str(), &problems[..]), ("fine", &["in/a.log.gz: it is damaged".into()][..]));
}

#[test]
fn a_wrong_checksum_is_noticed() {
    let mut archive = gzip(&tar(&[("a.log", b"text")]));
    let checksum = archive.len() - 8;
    archive[checksum] ^= 1;
    assert_eq!(read(&archive).1, ["in: it is damaged"]);
}

#[test]
fn layers_are_taken_off_up_to_the_limit() {
    let wrapped = |layers| (0..layers).fold(b"text".to_vec(), |inner, _| gzip(&inner));
    assert_eq!(read(&wrapped(12)).0[0].1, "text");
    assert_eq!(read(&wrapped(13)).1, ["in: it lies under more than 12 layers of archives"]);
}

#[test]
fn an_archive_without_end_is_stopped() {
    let endless = gzip(&gzip(&[b'\n'; 1 << 20]).repeat(100));
    let (files, problems) = read(&gzip(&tar(&[("a.log", b"first"), ("b.log.gz", &endless), ("c.log.gz", &endless)])));
    assert!(files[0].1 == "first" && files.iter().map(|(_, text)| text.len()).sum::<usize>() < 5 << 20);
    assert_eq!(problems, ["in: it unpacks to more than 3 MiB and 300 times its own size"]);
}

#[test]
fn a_name_without_end_is_not_held_in_memory() {
    assert_eq!(read(&tar(&[(&"n".repeat(2 << 20), b"text")])).1, ["in: it is damaged"]);
}

#[test]
fn a_link_is_not_followed() {
    let mut archive = tar::Builder::new(Vec::new());
    for kind in [tar::EntryType::Symlink, tar::EntryType::Link] {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(0);
        archive.append_link(&mut header, "a.log", "../outside.log").unwrap();
    }
    assert_eq!(read(&archive.into_inner().unwrap()), (vec![], vec![]));
}

#[test]
fn another_kind_of_compression_is_named() {
    assert_eq!(read(b"\x28\xB5\x2F\xFDrest").1, ["in: it is compressed with zstd; unpack it first"]);
    assert_eq!(read(b"PKI is ready").0[0].1, "PKI is ready");
}

#[test]
fn a_folder_is_read_like_an_archive() {
    let files = Overlay::default().with("logs/b.log", b"b".into()).with("logs/a.tar.xz", TAR_XZ.into());
    let mut texts = Texts::default();
    Unpacker::new(&mut texts).path(&files.with("logs/c.key", vec![]), "logs".as_ref()).unwrap();
    assert_eq!(Vec::from_iter(texts.0.iter().map(|(path, _)| path)), ["logs/a.tar.xz/a.log", "logs/b.log"]);
}

#[test]
fn damage_anywhere_gives_the_true_text_or_a_problem() {
    let plain = tar(&[("a.log", b"one\n"), (&format!("{}.log", "long/".repeat(30)), b"two\n")]);
    let mut random = fastrand::Rng::with_seed(17);
    // Tar has no checksum of a member's text, and zip none of its name.
    for (archive, is_checked) in [(gzip(&plain), true), (TAR_XZ.to_vec(), true), (nested(), false), (plain, false)] {
        let whole = read(&archive).0;
        for _ in 0..400 {
            let mut bytes = archive.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(8..bytes.len());
                bytes[at] = [0, 0xFF, b'7', random.u8(..)][random.usize(..4)];
            }
            if random.u8(..4) == 0 {
                bytes.truncate(random.usize(8..bytes.len()));
            }
            let (files, problems) = read(&bytes);
            assert!(!is_checked || files == whole || !problems.is_empty(), "{bytes:?}");
        }
    }
}
