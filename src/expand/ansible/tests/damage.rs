//! A damaged repository gives findings, and never a panic.

use crate::testing::Lab;

const PATHS: [&str; 7] = [
    "site.yml",
    "inventory/group_vars/all.yml",
    "roles/gateway/defaults/main.yml",
    "roles/gateway/tasks/main.yml",
    "roles/gateway/templates/dnsmasq.conf.j2",
    "roles/gateway/templates/haproxy.cfg.j2",
    "templates/install-config.yaml.j2",
];
#[rustfmt::skip]
const PIECES: [&str; 24] = [
    "{{", "}}", "{%", "-%}", "{#", "{% raw %}", "{% else %}", "{% break %}", "é", "‹", "\r\n", "'", "\\", "(", "[::-1]", "[-9]",
    " | map('first')", " | format(1)", " | indent(-1)", " // 0", " % ()", ".split('')", " | batch(0)", "\n- ",
];

#[test]
fn no_damage_to_the_example_makes_a_panic() {
    let (example, mut rng) = (Lab::example("templated"), fastrand::Rng::with_seed(1));
    let mut faulty = 0;
    for _ in 0..150 {
        let path = PATHS[rng.usize(..PATHS.len())];
        let mut text = example.read(path);
        let ends: Vec<usize> = text.match_indices(" }}").map(|(at, _)| at).collect();
        let at = rng.choice(ends).filter(|_| rng.bool()).unwrap_or_else(|| rng.usize(..text.len()));
        text.replace_range(at..text.len().min(at + rng.usize(..3)), PIECES[rng.usize(..PIECES.len())]);
        faulty += usize::from(!example.clone().write(path, text).check().findings.is_empty());
    }
    assert!(faulty > 20, "{faulty}");
}
