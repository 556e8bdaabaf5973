//! Zone files that another program than named serves. What only named refuses is no fault in them.

use super::zone::LoadedZone;
use crate::dialects::Inputs;
use crate::finding::Effect;
use crate::site::Gap;
use crate::source::{File, folders};

/// Each program, with a word of its configuration's name.
const PROGRAMS: [(&str, &str); 5] = [
    ("CoreDNS", "corefile"),
    ("CoreDNS", "coredns"),
    ("NSD", "nsd.conf"),
    ("Knot", "knot.conf"),
    ("Unbound", "unbound.conf"),
];
/// What makes these programs answer from something else than a zone file.
const OTHER_SOURCES: [&str; 5] = ["template", "hosts", "rewrite", "import", "local-data"];
/// The configurations that one zone file is looked for in.
const NEAR: usize = 8;

pub(super) struct OtherServers<'a> {
    /// In the order of their paths.
    all: Vec<OtherServer<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct OtherServer<'a> {
    pub program: &'static str,
    configuration: &'a File,
}

impl<'a> OtherServers<'a> {
    pub fn among(inputs: &Inputs<'a>) -> Self {
        let server = |&configuration: &&'a File| {
            let name = configuration.name().to_ascii_lowercase();
            let &(program, _) = PROGRAMS.iter().find(|(_, word)| name.contains(word))?;
            Some(OtherServer { program, configuration })
        };
        Self { all: inputs.under("").iter().filter_map(server).collect() }
    }

    /// The one that names a zone file.
    pub fn of(&self, zone: &File) -> Option<OtherServer<'a>> {
        self.near(zone).find(|server| server.configuration.text.contains(zone.name()))
    }

    /// One in the zone file's folder, which may mean it by another name.
    pub fn beside(&self, zone: &File) -> Option<OtherServer<'a>> {
        self.near(zone).find(|server| server.configuration.folder() == zone.folder())
    }

    fn near(&self, zone: &File) -> impl Iterator<Item = OtherServer<'a>> {
        folders::nearest(&self.all, zone.folder(), |server| &server.configuration.path).iter().take(NEAR).copied()
    }
}

impl OtherServer<'_> {
    /// What named refuses is no longer a proof.
    pub fn soften(self, read: &mut LoadedZone<'_>) {
        for defect in read.defects.iter_mut().filter(|defect| defect.effect == Effect::Refused) {
            defect.effect = Effect::Suspect;
            let program = self.program;
            defect.help = Some(format!("named would refuse this. If {program} serves the zone, it may drop records."));
        }
    }

    pub fn allow_for(self, read: &mut LoadedZone<'_>) {
        let Self { program, configuration } = self;
        self.soften(read);
        let has_source = |line: &&str| OTHER_SOURCES.iter().any(|word| line.trim_start().starts_with(word));
        if let Some(line) = configuration.text.lines().find(has_source) {
            let reason = format!("{program} also answers from {}, which is not read", configuration.path);
            read.zone.gap.get_or_insert(Gap { span: configuration.span_of(line), reason });
        }
    }
}
