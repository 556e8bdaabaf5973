//! Making a release, and installing it: for the action, and through pip for the hook.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Run, Scratch, repository, servers};

const COPIED: [&str; 11] = [
    ".gitignore",
    ".pre-commit-hooks.yaml",
    "LICENSE",
    "README.md",
    "pyproject.toml",
    "examples/upi-dnsmasq",
    "examples/broken-missing-bootstrap",
    "policies/releases.toml",
    "schemas",
    "scripts",
    "src/main.rs",
];

/// The project's packaging around a crate that compiles at once, because it only runs the test build's binary.
fn project() -> Scratch {
    let project = Scratch::new();
    for copied in COPIED {
        let copy = project.path().join(copied);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        succeeds(Command::new("cp").arg("-R").arg(repository().join(copied)).arg(copy));
    }
    let manifest = fs::read_to_string(repository().join("Cargo.toml")).unwrap();
    project.write("build.rs", "fn main() {}");
    project.write("Cargo.toml", manifest.split_once("\n[").unwrap().0);
    let version = env!("CARGO_PKG_VERSION");
    project.write("Cargo.lock", format!("version = 4\n\n[[package]]\nname = \"preshift\"\nversion = \"{version}\"\n"));
    let run = format!("Command::new({:?}).args(std::env::args_os().skip(1)).status()", env!("CARGO_BIN_EXE_preshift"));
    project.write(
        "src/main.rs",
        format!("use std::process::{{Command, exit}};\nfn main() {{ exit({run}.unwrap().code().unwrap()) }}\n"),
    );
    project
}

/// Packs `dist/` as a release whose binary only says that it is the released one. Returns the archive.
fn pack(project: &Scratch) -> PathBuf {
    let script = r##". scripts/common.sh && mkdir -p dist/$name && cd dist
        printf '#!/bin/sh\necho released\n' > $name/preshift && tar -czf $name.tar.gz $name
        { echo "# source $(cd .. && source_digest)"; "${sha256[@]}" $name.tar.gz; } > $name.sha256
        printf dist/$name.tar.gz"##;
    project.path().join(succeeds(command("bash", project).args(["-ec", script])).stdout)
}

/// A command with none of the caller's settings for git, cargo's output or preshift.
fn command(program: impl AsRef<Path>, folder: &Scratch) -> Command {
    let mut command = Command::new(program.as_ref());
    let is_setting = |name: &str| ["GIT_", "PRESHIFT_", "CARGO_TARGET_DIR"].iter().any(|own| name.starts_with(own));
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_setting(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.current_dir(folder.path()).env("GIT_CONFIG_GLOBAL", "/dev/null").env("no_proxy", "127.0.0.1");
    command
}

#[track_caller]
fn succeeds(command: &mut Command) -> Run {
    let run = Run::of(command);
    assert_eq!(run.status, 0, "{run:#?}");
    run
}

/// Runs the action's script with a `cargo` that only prints its arguments. Also gives what the installed binary prints.
fn install(project: &Scratch, settings: &[(&str, &str)]) -> (Run, Option<String>) {
    let root = Scratch::new();
    let cargo = root.write("tools/cargo", "#!/bin/sh\necho cargo \"$@\"\n");
    fs::set_permissions(cargo, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}/tools:{}", root.path().display(), std::env::var("PATH").unwrap());
    let mut script = command(project.path().join("scripts/install"), project);
    let run = Run::of(script.arg(root.path()).env("PATH", path).envs(settings.iter().copied()));
    let binary = root.path().join("bin/preshift");
    (run, binary.exists().then(|| succeeds(Command::new(&binary).arg("--version")).stdout))
}

#[track_caller]
fn assert_builds((run, installed): (Run, Option<String>), reason: &str) {
    assert!(run.status == 0 && run.stdout.starts_with("cargo install --locked") && installed.is_none(), "{run:#?}");
    assert!(run.stderr.contains(reason) && !run.stderr.contains("hunter2"), "{run:#?}");
}

/// Serves a folder on loopback as the release of `team/preshift`, and returns the server's address.
fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = request[0].split(' ').nth(1).unwrap();
            let release = concat!("/team/preshift/releases/download/v", env!("CARGO_PKG_VERSION"), "/");
            // GitHub redirects each download.
            let (head, body) = match (path.strip_prefix(release), path.strip_prefix("/assets/")) {
                (Some(file), _) => (format!("302 Found\r\nLocation: /assets/{file}"), Vec::new()),
                (_, Some(file)) => ("200 OK".to_owned(), fs::read(folder.join(file)).unwrap()),
                _ => ("404 Not Found".to_owned(), Vec::new()),
            };
            write!(stream, "HTTP/1.0 {head}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    address
}

#[test]
fn the_action_downloads_a_release_and_builds_where_there_is_none() {
    let Some(_) = servers::program("curl") else { return };
    let project = project();
    pack(&project);
    let server = serve(project.path().join("dist"));
    let from =
        |name: &str| install(&project, &[("PRESHIFT_REPOSITORY", &format!("http://me:hunter2@{server}/{name}"))]);
    for name in ["team/preshift", "team/preshift.git"] {
        let (run, installed) = from(name);
        assert_eq!((run.status, installed.as_deref()), (0, Some("released\n")), "{run:#?}");
    }
    assert_builds(from("fork/preshift"), "could not be read");
    assert_builds(install(&project, &[]), "does not say where its releases are");
}

#[test]
fn a_release_of_other_source_is_not_used() {
    let project = project();
    pack(&project);
    assert!(install(&project, &[("PRESHIFT_DIST", "dist")]).1.is_some());
    project.write("policies/new.toml", "");
    assert_builds(install(&project, &[("PRESHIFT_DIST", "dist")]), "was built from other source");
}

#[test]
fn a_damaged_or_missing_archive_stops_the_install() {
    let project = project();
    let archive = pack(&project);
    let stops = |reason: &str| {
        let (run, installed) = install(&project, &[("PRESHIFT_DIST", "dist")]);
        assert!(run.status == 1 && run.stderr.contains(reason) && run.stdout.is_empty(), "{run:#?}");
        assert_eq!(installed, None);
    };
    fs::OpenOptions::new().append(true).open(&archive).unwrap().write_all(b"\0").unwrap();
    stops("does not have the digest");
    fs::remove_file(&archive).unwrap();
    stops("could not be read");
}

#[test]
fn a_release_installs_as_the_action_and_as_the_hook_without_rust() {
    let [Some(git), Some(pre_commit), Some(_), Some(_)] =
        ["git", "pre-commit", "maturin", "wheel"].map(servers::program)
    else {
        return;
    };
    let project = project();
    for arguments in ["init", "add -A", "-c user.name=test -c user.email=test@example.test commit -m release", "tag v"]
    {
        succeeds(command(&git, &project).args(arguments.split(' ')));
    }
    succeeds(&mut command(project.path().join("scripts/release"), &project));
    let listing = succeeds(command("sh", &project).args(["-c", "ls dist && tar -tzf dist/*.tar.gz"])).stdout;
    assert!(listing.contains("/schemas/report.schema.json") && listing.contains("/preshift.1"), "{listing}");
    assert_eq!(listing.contains("manylinux2014") && listing.contains("musllinux_1_1"), cfg!(target_os = "linux"));
    let version = concat!("preshift ", env!("CARGO_PKG_VERSION"), "\n");
    assert_eq!(install(&project, &[("PRESHIFT_DIST", "dist")]).1.as_deref(), Some(version));

    let inherited = std::env::var_os("PATH").unwrap();
    let has_no_rust = |folder: &PathBuf| ["cargo", "rustc", "preshift"].iter().all(|own| !folder.join(own).exists());
    let path = std::env::join_paths(std::env::split_paths(&inherited).filter(has_no_rust)).unwrap();
    let (home, site) = (Scratch::new(), Scratch::example("upi-dnsmasq"));
    let config = format!("repos:\n- repo: {}\n  rev: v\n  hooks: [{{id: preshift-wheel}}]\n", project.path().display());
    site.write(".pre-commit-config.yaml", config);
    succeeds(command(&git, &site).arg("init"));
    let hook = || {
        let mut hook = command(&pre_commit, &site);
        hook.env("PATH", &path).env("PRE_COMMIT_HOME", home.path()).env("PIP_NO_INDEX", "1");
        Run::of(hook.args(["run", "--all-files"]))
    };
    let unreleased = hook();
    assert!(unreleased.status != 0 && unreleased.stdout.contains("needs Rust"), "{unreleased:#?}");

    let published = project.path().join(concat!("releases/download/v", env!("CARGO_PKG_VERSION")));
    fs::create_dir_all(published.parent().unwrap()).unwrap();
    fs::rename(project.path().join("dist"), published).unwrap();
    let good = hook();
    assert!(good.status == 0 && good.stdout.contains("Passed"), "{good:#?}");
    site.replace("haproxy.cfg", "10.10.0.9:6443", "10.10.0.9:6444");
    let bad = hook();
    assert!(bad.status == 1 && bad.stdout.contains("haproxy.cfg"), "{bad:#?}");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_linker_of_a_release_puts_first_the_functions_that_a_check_calls() {
    let Some(_) = servers::program("valgrind") else { return };
    let project = project();
    // Whichever the compiler puts first, one of the two programs needs them the other way round.
    for (called, is_one_first) in [("one", "true"), ("two", "false")] {
        let addresses = "one as fn() as usize, two as fn() as usize";
        let main = format!("{called}(); let [one, two] = [{addresses}]; print!(\"{{}}\", one < two)");
        project.write("order.rs", format!("fn one() {{}} fn two() {{}} fn main() {{ {main} }}"));
        succeeds(command("rustc", &project).args(["order.rs", "-Cstrip=symbols", "-Clinker=scripts/order-functions"]));
        assert_eq!(succeeds(&mut command(project.path().join("order"), &project)).stdout, is_one_first);
    }
}
