name: preshift
description: Check that the files of an OpenShift or OKD install agree, and annotate the lines that do not.
branding:
  icon: check-circle
  color: red

inputs:
  path:
    description: The folder or file to check.
    default: .
  openshift-version:
    description: The release to install, such as 4.18. By default, every release that the files fit.
    default: ""
  fail-on:
    description: error or warning. By default, what preshift.toml says, else error.
    default: ""
  sarif-file:
    description: Also write SARIF to this file, for github/codeql-action/upload-sarif.
    default: ""

runs:
  using: composite
  steps:
    # The action's own repository is read here, before any other action has run inside this one.
    - id: source
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        . scripts/common.sh
        echo "digest=$(source_digest)" >> "$GITHUB_OUTPUT"
        echo "repository=${REPOSITORY:+$GITHUB_SERVER_URL/$REPOSITORY}" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/preshift
        key: preshift-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        PRESHIFT_REPOSITORY: ${{ steps.source.outputs.repository }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/install" "$RUNNER_TEMP/preshift"
    # Saved before the check, so that a failing repository does not install it on every run.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/preshift
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      env:
        CHECKED: ${{ inputs.path }}
        RELEASE: ${{ inputs.openshift-version }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        "$RUNNER_TEMP/preshift/bin/preshift" check --format github \
          ${RELEASE:+--openshift-version "$RELEASE"} \
          ${FAIL_ON:+--fail-on "$FAIL_ON"} \
          ${SARIF_FILE:+--output "sarif=$SARIF_FILE"} \
          -- "$CHECKED"
