name: fawheel
description: Put fawheel on PATH on a Linux runner, and run one of its commands

inputs:
  args:
    description: >-
      The command and its arguments, one on each line; no shell reads them. A line such as
      `--tag=`, with no value, is left out. Without any, fawheel is only installed.
    default: ""
  token:
    description: For reading and writing releases. No container gets it.
    default: ${{ github.token }}
  free-disk:
    description: On a GitHub-hosted runner, delete the SDKs that a build does not need
    default: "false"

outputs:
  stdout:
    description: What `plan` or `which` printed
    value: ${{ steps.run.outputs.stdout }}

runs:
  using: composite
  steps:
    - name: Free disk
      if: inputs.free-disk == 'true' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/share/swift /usr/local/.ghcup \
          /opt/ghc /opt/hostedtoolcache/CodeQL
        docker image prune --all --force
    - name: Install fawheel
      shell: bash
      run: |
        if ! command -v fawheel >/dev/null; then
          "$GITHUB_ACTION_PATH/../../../scripts/install" --prefix "$RUNNER_TEMP/fawheel"
          echo "$RUNNER_TEMP/fawheel/bin" >>"$GITHUB_PATH"
        fi
    - name: Run fawheel
      id: run
      if: inputs.args != ''
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        GH_TOKEN: ${{ inputs.token }}
      run: exec "$GITHUB_ACTION_PATH/run.sh"
