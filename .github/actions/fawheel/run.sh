#!/usr/bin/env bash
# Runs fawheel with the lines of $ARGS, and sets the step's output.
set -euo pipefail

words=()
while IFS=$' \t\r' read -r line; do
    [[ -z ${FACTS_ARTIFACT-} || $line != --facts=* ]] || line=--facts=$RUNNER_TEMP/facts/facts.json
    [[ -z $line || $line =~ ^--[a-z-]+=$ ]] || words+=("$line")
done <<<"$ARGS"

# The runner empties that folder when the job ends.
if [[ -n ${REGISTRY_PASSWORD-} ]]; then
    DOCKER_CONFIG=$(mktemp -d "$RUNNER_TEMP/docker.XXXXXX")
    export DOCKER_CONFIG
    docker login --username="$REGISTRY_USER" --password-stdin -- "$REGISTRY" <<<"$REGISTRY_PASSWORD"
fi

if [[ -n ${SIGN_KEY-} ]]; then
    key=$(mktemp "$RUNNER_TEMP/key.XXXXXX")
    tr -d '\r' <<<"$SIGN_KEY" >"$key"
    words+=("--sign-key=$key")
fi
unset SIGN_KEY

# In this process, so that the runner's signal on cancelling reaches it.
[[ ${words[0]-} == @(plan|which) ]] || exec fawheel "${words[@]}"

output=$(fawheel "${words[@]}")
end=$(sha256sum <<<"$output" | cut -c1-32)
printf '%s\n' "$output"
printf 'stdout<<%s\n%s\n%s\n' "$end" "$output" "$end" >>"$GITHUB_OUTPUT"
