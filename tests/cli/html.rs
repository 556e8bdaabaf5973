//! The HTML report, for one site and for a fleet.

use crate::support::Scratch;

const FILES: [&str; 4] = ["install-config.yaml", "dnsmasq.conf", "cluster.hosts", "haproxy.cfg"];

/// Sites `s00`, `s01` and so on, each in its folder and on its own network.
fn fleet(sites: usize) -> Scratch {
    let (example, fleet) = (Scratch::example("upi-dnsmasq"), Scratch::new());
    for site in 0..sites {
        for file in FILES {
            let text = example
                .read(file)
                .replace("lab.example", &format!("s{site:02}.example"))
                .replace("name: lab", &format!("name: s{site:02}"))
                .replace("10.10.0.", &format!("10.10.{site}."));
            fleet.write(format!("s{site:02}/{file}"), text);
        }
    }
    fleet
}

fn page(scratch: &Scratch, arguments: &[&str]) -> String {
    scratch.run(&[&["check", "--format", "html"], arguments].concat()).stdout
}

/// What stands between each `open` and the next `close`.
fn between<'p>(page: &'p str, open: &str, close: &str) -> Vec<&'p str> {
    page.split(open).skip(1).map(|rest| rest.split_once(close).unwrap().0).collect()
}

fn text(markup: &str) -> String {
    markup.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text)).collect()
}

#[test]
fn failing_sites_come_first_and_many_passing_ones_are_folded() {
    let fleet = fleet(15);
    fleet.replace("s09/haproxy.cfg", "10.10.9.9:6443", "10.10.9.9:6444");
    std::fs::remove_file(fleet.path().join("s03/haproxy.cfg")).unwrap();
    let html = page(&fleet, &[]);
    assert!(html.contains("1 of 15 sites failed"), "{html}");

    let rows: Vec<_> = between(between(&html, "<nav", "</nav>")[0], "<li>", "</li>").into_iter().map(text).collect();
    assert_eq!(rows.len(), 15);
    assert!(rows[0].starts_with("✗ Faileds09.example.test") && rows[0].contains("1 error"), "{rows:#?}");
    assert!(rows[1].starts_with("✓ Passeds00") && rows[1].ends_with("covered in full"), "{rows:#?}");
    assert!(rows[4].ends_with("not covered: load balancer"), "{rows:#?}");
    assert!(
        text(between(&html, "<details><summary>", "</summary>")[0])
            .ends_with("14 sites, 1 of them not covered in full")
    );

    for (html, sections) in [(html, 1), (page(&fleet, &["--verbose"]), 15)] {
        assert_eq!(between(&html, "href=\"#", "\""), between(&html, "<section id=\"", "\""));
        let headings = between(&html, "<h2>", "</h2>");
        assert!(headings.len() == sections && text(headings[0]).starts_with("✗ Failed s09"), "{headings:#?}");
    }
}

#[test]
fn the_verdict_is_that_of_the_exit_status_and_unread_files_are_named() {
    let site = Scratch::example("upi-dnsmasq");
    site.write("appliance.conf", "virtual shop 10.10.0.2 8443\n");
    let verdict = |arguments: &[&str]| {
        let run = site.run(&[&["check", "--format", "html", "appliance.conf"][..], &FILES, arguments].concat());
        let unread = between(&run.stdout, "<section id=\"unread\">", "</section>");
        assert!(unread[0].contains("appliance.conf") && unread[0].contains("syntax/unread"), "{run:#?}");
        (run.status, text(between(&run.stdout, "<h1>preshift report ", "</h1>")[0]))
    };
    assert_eq!(verdict(&[]), (0, "! Warnings".to_owned()));
    assert_eq!(verdict(&["--fail-on", "warning"]), (1, "✗ Failed".to_owned()));
    site.write("preshift.toml", "version = 1\nfail-on = \"warning\"\n");
    assert_eq!(verdict(&[]), (1, "✗ Failed".to_owned()));
    assert_eq!(verdict(&["--fail-on", "error"]).0, 0);
}

#[test]
fn the_date_is_that_of_the_runs_clock_and_code_is_set_as_code() {
    let html = page(&Scratch::example("broken-missing-bootstrap"), &["--now", "2031-03-04T23:30:00-02:00"]);
    assert_eq!(between(&html, "<time>", "</time>"), ["2031-03-05"]);
    assert!(html.contains("<code>listen api</code>") && !html.contains('`'), "{html}");
    assert_eq!(between(&html, "<pre class=\"repair\">", "</pre>"), ["server bootstrap 10.10.0.9:6443"]);
}

#[test]
fn a_long_name_is_drawn_whole_on_several_lines() {
    let (site, domain) = (Scratch::example("upi-dnsmasq"), "manufacturing-and-logistics.northern-region.example.test");
    for file in FILES {
        site.write(file, site.read(file).replace("example.test", domain));
    }
    let html = page(&site, &[]);
    let name = format!("api-int.lab.{domain}");
    let drawn = between(&html, &format!("<title>{name}</title>"), "</g>")[0];
    let lines: Vec<_> =
        between(drawn, "<text class=\"name\"", "</text>").iter().map(|own| text(&format!("<{own}"))).collect();
    assert!(lines.len() > 1 && lines.concat() == name, "{lines:?}");
}
