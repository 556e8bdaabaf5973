# Builds the wheel and the archive for each platform. On a tag such as v1.2.3 it also publishes them.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions: {}

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # The action and the hook look for a release under the version in Cargo.toml.
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: |
          . scripts/common.sh
          [ "$GITHUB_REF_NAME" = "v${version:?}" ] || fail "the tag is $GITHUB_REF_NAME, but Cargo.toml says $version"
      - if: runner.os == 'Linux' && runner.arch == 'X64'
        run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends valgrind
      - run: scripts/release
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: dist/
          if-no-files-found: error

  # The only job that may write runs none of the project's code.
  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum --check --strict -- *.sha256
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
