//! The bounds on following includes, which every dialect shares.

use rustc_hash::FxHashSet;

use crate::finding::Defect;
use crate::source::{File, FileId, Span, limits};

/// What one root file has had read for it.
#[derive(Default)]
pub struct Includes {
    followed: usize,
    seen: FxHashSet<FileId>,
    repeated_bytes: usize,
}

impl Includes {
    /// Whether the include at `span`, in a file that lies `depth` includes below the root, may be followed.
    pub fn follow(&mut self, file: &File, depth: usize, span: Span) -> Result<(), Defect> {
        self.followed += 1;
        if depth >= limits::INCLUDE_DEPTH {
            Err(Defect::over_limit("includes within includes", limits::INCLUDE_DEPTH, span))
        } else if self.followed > limits::INCLUDES {
            Err(Defect::over_limit("includes", limits::INCLUDES, span))
        } else {
            self.read(file, span)
        }
    }

    /// A first reading is bounded by the size of the file; further ones are bounded here.
    pub fn read(&mut self, file: &File, span: Span) -> Result<(), Defect> {
        if self.seen.insert(file.id) {
            return Ok(());
        }
        self.repeated_bytes += file.text.len();
        match self.repeated_bytes > limits::REPEATED_BYTES {
            true => Err(Defect::over_limit("MiB in files that are read again", limits::REPEATED_BYTES >> 20, span)),
            false => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    const OVER: &str = "syntax/over-limit";

    #[test]
    fn a_file_may_be_included_again_only_so_often() {
        for (root, line, comment) in [
            ("named/named.conf", "include \"part\";\n", '#'),
            ("named/acme.test.zone", "$INCLUDE part\n", ';'),
            ("dhcp/dhcpd.conf", "include \"part\";\n", '#'),
        ] {
            let part = format!("{}/part", root.split_once('/').unwrap().0);
            let lab = Lab::bind().write(&part, format!("{comment} {}\n", "x".repeat(100_000)));
            lab.clone().append(root, &line.repeat(100)).errs(OVER, &["read again", root]);
            lab.append(root, &line.repeat(10)).is_quiet(OVER);
        }
    }

    #[test]
    fn zones_that_share_a_file_share_its_bound() {
        let zone = "$TTL 60\n@ SOA a.test. b.test. 1 1 1 1 1\n@ NS a.test.\n$GENERATE 1-2000 h$ TXT x${0,120}${0,120}${0,120}\n";
        let zones = |count| {
            (0..count).map(|n| format!("zone \"z{n}.test\" {{ type master; file \"shared\"; }};\n")).collect::<String>()
        };
        let lab = Lab::bind().write("named/shared", zone);
        lab.clone().append("named/named.conf", &zones(40)).errs(OVER, &["generated records"]);
        lab.append("named/named.conf", &zones(2)).is_quiet(OVER);
    }
}
