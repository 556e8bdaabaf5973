# Each hook judges the whole repository: the fault is often in the file that was not touched.
- id: preshift-wheel
  name: preshift
  description: Check that the files of an OpenShift install agree. Installs the release's wheel, and needs no Rust.
  entry: preshift check
  language: python
  pass_filenames: false
  always_run: true
  verbose: true

- id: preshift
  name: preshift
  description: Check that the files of an OpenShift install agree. Builds preshift from source.
  entry: preshift check
  language: rust
  pass_filenames: false
  always_run: true
  verbose: true

- id: preshift-system
  name: preshift
  description: Check that the files of an OpenShift install agree. Uses the preshift on PATH.
  entry: preshift check
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
