# What the scripts that make a release and those that install one must agree on. Source it in the project's root.
# Like them, it keeps to the bash 3.2 and the tools that macOS has.
# shellcheck shell=bash disable=SC2034

version=$(sed -n '/^\[package\]/,/^\[/s/^version = "\(.*\)"/\1/p' Cargo.toml)

sha256=(sha256sum)
case $(uname -s) in
    Linux) target=$(uname -m)-unknown-linux-gnu ;;
    Darwin) target=$(uname -m | sed s/arm64/aarch64/)-apple-darwin sha256=(shasum -a 256) ;;
    *) target=$(uname -m)-$(uname -s) ;;
esac

name=preshift-$version-$target

# The status of scripts/prebuilt when no release was built from this source for this machine.
no_release=3

digest() {
    "${sha256[@]}" | cut -d' ' -f1
}

# Commits after a release still carry its version, so only this tells whether its binary is theirs.
source_digest() {
    find Cargo.toml Cargo.lock build.rs src schemas policies -type f -print0 |
        LC_ALL=C sort -z | xargs -0 "${sha256[@]}" | digest
}

fail() {
    echo "preshift: $*" >&2
    exit 1
}
