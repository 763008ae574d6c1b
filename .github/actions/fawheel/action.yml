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
  registry:
    description: The registry to log in to, for this command alone. By default Docker Hub
    default: ""
  registry-user:
    description: The user there. By default whoever started the run
    default: ""
  registry-password:
    description: That user's password or token. Without one, there is no login
    default: ""
  sign-key:
    description: A private SSH key's text, for --sign-key
    default: ""
  facts-artifact:
    description: An artifact of this run, whose facts.json takes the place of --facts
    default: ""
  free-disk:
    description: On a GitHub-hosted runner, delete the SDKs that a build does not need, and add swap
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
      run: exec "$GITHUB_ACTION_PATH/make-room.sh"
    - name: Install fawheel
      shell: bash
      env:
        # An action that is named by its path has no repository of its own.
        REPOSITORY: ${{ github.action_repository || github.repository }}
      run: exec "$GITHUB_ACTION_PATH/install.sh"
    - name: Fetch this run's facts
      if: inputs.facts-artifact
      uses: actions/download-artifact@v5
      with:
        name: ${{ inputs.facts-artifact }}
        path: ${{ runner.temp }}/facts
    - name: Run fawheel
      id: run
      if: inputs.args != ''
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        FACTS_ARTIFACT: ${{ inputs.facts-artifact }}
        SIGN_KEY: ${{ inputs.sign-key }}
        GH_TOKEN: ${{ inputs.token }}
        REGISTRY: ${{ inputs.registry || 'docker.io' }}
        REGISTRY_USER: ${{ inputs.registry-user || github.actor }}
        REGISTRY_PASSWORD: ${{ inputs.registry-password }}
      run: exec "$GITHUB_ACTION_PATH/run.sh"
