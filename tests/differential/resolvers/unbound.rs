use std::process::Command;

use fastrand::Rng;

use super::{ADDRESSES, NAMES, Tally, ZONE, pick, seeds, start_upstream, type_of, with_slip};
use crate::support::servers::{Server, free_port, program};
use crate::support::{Run, Scratch};

/// Those that give no reply are left out, since each question would have to time out.
const TYPES: [&str; 10] = [
    "static",
    "transparent",
    "typetransparent",
    "redirect",
    "redirect",
    "refuse",
    "inform",
    "always_nxdomain",
    "always_transparent",
    "nodefault",
];

fn options(rng: &mut Rng, count: usize) -> String {
    let mut option = || {
        let (name, address, dot) = (pick(rng, &NAMES), pick(rng, &ADDRESSES), pick(rng, &["", "."]));
        let zone =
            pick(rng, &["test.", "lab.test", "apps.lab.test.", "example", "10.in-addr.arpa.", "0.0.10.in-addr.arpa"]);
        match rng.u8(..12) {
            0..3 => format!("local-zone: \"{zone}\" {}\n", pick(rng, &TYPES)),
            3..7 => format!(
                "local-data: \"{name}{dot} {}{} {address}\"\n",
                pick(rng, &["", "IN ", "60 ", "60 IN "]),
                type_of(address)
            ),
            7 => format!("local-data: '{} A 10.0.0.5'\n", pick(rng, &["*.apps.lab.test", "APPS.lab.test"])),
            8 => format!("local-data: '{name} TXT \"a b\"'\n"),
            9 | 10 => format!("local-data-ptr: \"{address} {name}{dot}\"\n"),
            _ => pick(
                rng,
                &["unblock-lan-zones: yes\n", "private-domain: lab.test\n", "access-control: 10.0.0.0/8 allow\n"],
            )
            .to_owned(),
        }
    };
    std::iter::repeat_with(&mut option).take(count).collect()
}

#[test]
fn answers_and_refusals_are_those_of_unbound() {
    let (Some(unbound), Some(checker)) = (program("unbound"), program("unbound-checkconf")) else { return };
    let (upstream, questions) = start_upstream();
    let mut tally = Tally::default();
    for seed in seeds(20) {
        let (mut rng, scratch, outside, port) = (Rng::with_seed(seed), Scratch::new(), Scratch::new(), free_port());
        let folder = scratch.path().display();
        let (main, mut part) = (options(&mut rng, 6), options(&mut rng, 3));
        if seed % 3 == 0 && !(main.clone() + &part).contains("myapps") {
            part += "local-data: \"myapps.lab.test CNAME api.lab.test\"\n";
        }
        let mut main = format!(
            "server:\nverbosity: 1\nlocal-data: \"a.invalid A 10.0.0.1\"\n{main}include: \"{folder}/local.d/*.conf\"\n"
        );
        if seed % 4 == 1 {
            scratch.write("lab.zone", ZONE);
            main += &format!("auth-zone:\nname: lab.test\nzonefile: \"{folder}/lab.zone\"\n");
        }
        let part_path = scratch.write("local.d/a.conf", &part);
        let path = scratch.write("unbound.conf", &main);
        // Nothing is cached, so that each question that is passed on gets to the forwarder.
        let harness = format!(
            "include: \"{}\"\nserver:\ninterface: 127.0.0.1@{port}\nusername: \"\"\nchroot: \"\"\npidfile: \"\"\nuse-syslog: no\n\
             module-config: iterator\ndo-ip6: no\ndo-not-query-localhost: no\noutgoing-interface: 127.0.0.1\n\
             qname-minimisation: no\ncache-max-ttl: 0\ncache-max-negative-ttl: 0\n\
             forward-zone:\nname: .\nforward-addr: 127.0.0.1@{upstream}\n",
            path.display()
        );
        let harness = outside.write("unbound.conf", harness);
        let is_refused = || Run::of(Command::new(&checker).arg(&harness)).status != 0;
        let (refused, text) = (is_refused(), format!("seed {seed}:\n{main}[a.conf]\n{part}"));
        tally.compare_verdict(&scratch, refused, &text);
        if !refused {
            let mut server =
                Server::start(Command::new(&unbound).arg("-dc").arg(&harness), &outside.path().join("log"));
            assert!(server.becomes(|server| server.log().contains("start of service")), "{}\n{text}", server.log());
            tally.compare_answers(&scratch, port, &questions, &text);
            drop(server);
            for _ in 0..2 {
                let slipped = with_slip(&mut rng, &part);
                std::fs::write(&part_path, &slipped).unwrap();
                tally.compare_verdict(&scratch, is_refused(), &slipped);
            }
        }
    }
    tally.finish("Unbound");
}
