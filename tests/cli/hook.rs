//! In a git repository: the pre-commit hook, and secrets that git tracks.

use std::path::Path;
use std::process::Command;

use crate::support::{Run, Scratch, repository, servers};

/// Runs a program in a scratch repository, with the built preshift first on its path.
pub fn run(scratch: &Scratch, home: &Scratch, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Run {
    let built = Path::new(env!("CARGO_BIN_EXE_preshift")).parent().unwrap().to_owned();
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([built].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    let config = home.write("gitconfig", "[user]\nname = test\nemail = test@example.test\n");
    let mut command = Command::new(program);
    for (inherited, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
        command.env_remove(inherited);
    }
    command
        .env("PATH", path)
        .env("GIT_CONFIG_GLOBAL", config)
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("PRE_COMMIT_HOME", home.path());
    Run::of(command.current_dir(scratch.path()).args(arguments))
}

#[test]
fn the_hook_stops_a_bad_commit_and_passes_a_good_one() {
    let (Some(git), Some(pre_commit)) = (servers::program("git"), servers::program("pre-commit")) else { return };
    let (home, hooks, site) = (Scratch::new(), Scratch::new(), Scratch::example("upi-dnsmasq"));
    let commit = |scratch| {
        run(scratch, &home, &git, &["add", "-A"]);
        run(scratch, &home, &git, &["commit", "-m", "change"])
    };
    hooks.write(".pre-commit-hooks.yaml", std::fs::read(repository().join(".pre-commit-hooks.yaml")).unwrap());
    run(&hooks, &home, &git, &["init"]);
    commit(&hooks);
    let revision = run(&hooks, &home, &git, &["rev-parse", "HEAD"]).stdout;
    let config = format!(
        "repos:\n- repo: {}\n  rev: '{}'\n  hooks: [{{id: preshift-system}}]\n",
        hooks.path().display(),
        revision.trim()
    );
    site.write(".pre-commit-config.yaml", config);
    run(&site, &home, &git, &["init"]);
    assert_eq!(run(&site, &home, &pre_commit, &["install"]).status, 0);

    let good = commit(&site);
    assert!(good.status == 0 && good.stderr.contains("Passed"), "{good:#?}");
    // The finding lies in haproxy.cfg, which this commit does not touch.
    site.replace("cluster.hosts", "10.10.0.9 ", "10.10.0.8 ");
    site.replace("dnsmasq.conf", "10.10.0.9", "10.10.0.8");
    let bad = commit(&site);
    assert!(bad.status != 0 && bad.stderr.contains("haproxy.cfg"), "{bad:#?}");
}

#[test]
fn secrets_are_a_warning_only_while_git_tracks_them() {
    let Some(git) = servers::program("git") else { return };
    let (home, site) = (Scratch::new(), Scratch::example("upi-dnsmasq"));
    let tracked_secrets = || {
        let report = site.run(&["check", "--select", "secret", "--format", "json"]).json();
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["message"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    run(&site, &home, &git, &["init"]);
    run(&site, &home, &git, &["add", "-A"]);
    assert!(tracked_secrets().is_empty(), "the example's login is a stand-in");

    site.write("keys/pull.json", r#"{"auths": {"quay.io": {"auth": "cm9ib3Q6OGYzazJtOXE3dw=="}}}"#);
    site.write("keys/server.key", rcgen::KeyPair::generate().unwrap().serialize_pem());
    assert!(tracked_secrets().is_empty(), "nothing new is tracked yet");

    site.write(
        "haproxy.cfg",
        site.read("haproxy.cfg") + "listen stats\n    bind :9000\n    mode http\n    stats auth admin:Tr0ub4dor\n",
    );
    run(&site, &home, &git, &["add", "-A"]);
    for version in ["2", "4"] {
        run(&site, &home, &git, &["update-index", "--index-version", version]);
        let kinds: Vec<_> =
            tracked_secrets().iter().map(|message| message.replace("git tracks a file that holds ", "")).collect();
        assert_eq!(kinds, ["a password", "a pull secret", "a private key"]);
    }
}
