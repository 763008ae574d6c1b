# Builds the Windows cells of a matrix: bundles on Linux, run.ps1 on Windows, upload on Linux.
# Each section's `runner` picks a hosted, self-hosted or CodeBuild machine; see docs/ci.md.
name: Windows wheels

on:
  workflow_call:
    inputs:
      matrix: { type: string, required: true }
      facts: { type: string }
      only: { type: string }
      tag: { type: string }
      keep-draft: { type: boolean }
      facts-artifact: { type: string }
      sidecars: { type: boolean }
    secrets:
      sign-key: { required: false }
  workflow_dispatch:
    inputs:
      matrix:
        description: The matrix file
        default: matrix/examples/windows.json
      only:
        description: Globs of job ids
      tag:
        description: The release to upload to; leave it empty to upload nothing

# Only a token that may write sees a draft, so even planning needs it.
permissions:
  contents: write

# Started by hand, it must not publish a draft that wheels.yml is still filling. When that calls it,
# the same group would wait for itself.
concurrency:
  group: ${{ inputs.keep-draft && format('fawheel-windows-{0}', github.run_id) || 'fawheel-wheels' }}
  queue: max

# `$/` is the repository and commit of this file, whoever calls it.
jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      groups: ${{ steps.plan.outputs.groups }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - name: List the missing wheels
        id: missing
        uses: $/.github/actions/fawheel
        with:
          facts-artifact: ${{ inputs.facts-artifact }}
          args: |
            plan
            --matrix=${{ inputs.matrix }}
            --facts=${{ inputs.facts }}
            --only=${{ inputs.only }}
            --repo=${{ (inputs.tag || !inputs.only) && github.repository || '' }}
            --tag=${{ inputs.tag }}
            --format=github
      # The jobs of a group share their kernels, so they run on one machine.
      - name: Take those for Windows
        id: plan
        shell: bash
        env:
          ENTRIES: ${{ steps.missing.outputs.stdout }}
        run: |
          jq -r '[.include[] | select(.platform == "windows_x86_64")
            | .cuda = (.only | capture("-cu(?<version>[0-9.]+)-").version)
            | .name = (.only | split(" ")[0] | sub("-cp[0-9]+t?-"; "-"))
            | .codebuild_labels = (.runner_labels[1:] + ["buildspec-override:true"] | tojson[1:-1])]
            | "groups=\(.)"' <<<"$ENTRIES" >>"$GITHUB_OUTPUT"
      - name: Draft the release
        if: inputs.tag && steps.plan.outputs.groups != '[]'
        uses: $/.github/actions/fawheel
        with:
          args: |
            release
            --tag=${{ inputs.tag }}
            --draft

  bundle:
    needs: plan
    if: needs.plan.outputs.groups != '[]'
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.groups) }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: $/.github/actions/fawheel
        with:
          facts-artifact: ${{ inputs.facts-artifact }}
      - name: Write the bundles
        shell: bash
        env:
          IDS: ${{ matrix.only }}
          MATRIX: ${{ inputs.matrix }}
          FACTS: ${{ inputs.facts-artifact && format('{0}/facts/facts.json', runner.temp) || inputs.facts }}
        run: |
          read -ra ids <<<"$IDS"
          for id in "${ids[@]}"; do
            fawheel bundle --matrix="$MATRIX" ${FACTS:+"--facts=$FACTS"} --only="$id" --out="bundles/$id"
          done
      - uses: actions/upload-artifact@v5
        with:
          name: bundles-${{ strategy.job-index }}
          path: bundles
          overwrite: true
          retention-days: 3

  build:
    needs: [plan, bundle]
    if: ${{ !cancelled() && needs.bundle.result != 'skipped' }}
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.groups) }}
    runs-on: >-
      ${{ startsWith(matrix.runner_labels[0], 'codebuild')
      && fromJSON(format('["{0}-{1}-{2}", {3}]', matrix.runner_labels[0], github.run_id, github.run_attempt, matrix.codebuild_labels))
      || matrix.runner_labels }}
    permissions:
      contents: read
    timeout-minutes: 2160
    defaults:
      run:
        shell: powershell
    env:
      # A machine of your own keeps its toolkits and its cache.
      FRESH: ${{ startsWith(matrix.runner_labels[0], 'windows-') || startsWith(matrix.runner_labels[0], 'codebuild') }}
    steps:
      - name: Remove what an earlier run left
        run: "'bundles', 'dist' | Where-Object { Test-Path $_ } | Remove-Item -Recurse -Force"
      - uses: actions/download-artifact@v5
        with:
          name: bundles-${{ strategy.job-index }}
          path: bundles
      - name: Install CUDA, where NVIDIA's wheels have no compiler
        if: env.FRESH == 'true' && (startsWith(matrix.cuda, '11.') || startsWith(matrix.cuda, '12.'))
        uses: mjun0812/setup-cuda@v1
        with:
          version: ${{ matrix.cuda }}
      - uses: actions/cache/restore@v4
        if: env.FRESH == 'true'
        with:
          path: packs
          key: packs-${{ matrix.name }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: packs-${{ matrix.name }}-
      - name: Build
        id: build
        # A hosted job ends at 360 minutes. Run it again, and it goes on from the packs.
        timeout-minutes: ${{ startsWith(matrix.runner_labels[0], 'windows-') && 325 || 2130 }}
        run: |
          $started = Get-Date
          $failed = 0
          $packs = @(if ($env:FRESH -eq 'true') { '--packs', 'packs' })
          foreach ($bundle in Get-ChildItem bundles) {
            & "$($bundle.FullName)\run.ps1" --out dist @packs
            if ($LASTEXITCODE) { $failed++ }
          }
          if ($failed) { exit 1 }
          # No job used these, as after an update of the compiler.
          if ($packs) { Get-ChildItem packs | Where-Object LastWriteTime -LT $started | Remove-Item }
      - name: Keep the kernels of a build that was cut short
        if: always() && env.FRESH == 'true' && steps.build.outcome != 'success' && steps.build.outcome != 'skipped'
        run: |
          $bundle = @(Get-ChildItem bundles)[0].FullName
          & "$bundle\run.ps1" --upkeep export --packs packs --out $env:RUNNER_TEMP
      - uses: actions/cache/save@v4
        if: always() && env.FRESH == 'true'
        with:
          path: packs
          key: packs-${{ matrix.name }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v5
        if: always()
        with:
          name: wheels-${{ strategy.job-index }}
          path: dist
          overwrite: true
          compression-level: 0

  upload:
    needs: build
    if: ${{ !cancelled() && needs.build.result != 'skipped' && inputs.tag != '' }}
    runs-on: ubuntu-24.04
    permissions: { contents: write, id-token: write, attestations: write }
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/download-artifact@v5
        with: { pattern: wheels-*, merge-multiple: true, path: dist }
      - uses: $/.github/actions/fawheel
        with:
          sign-key: ${{ secrets.sign-key }}
          args: |
            upload
            --tag=${{ inputs.tag }}
            --draft
            ${{ inputs.sidecars && '--sidecars' || '' }}
            dist
      - name: Attest the wheels
        if: hashFiles('dist/*.whl')
        # A private repository has attestations only on Enterprise Cloud.
        continue-on-error: ${{ github.event.repository.private }}
        uses: actions/attest@v4
        with:
          subject-path: dist/*.whl
      - name: Publish the release
        if: ${{ !inputs.keep-draft }}
        uses: $/.github/actions/fawheel
        with:
          facts-artifact: ${{ inputs.facts-artifact }}
          args: |
            release
            --matrix=${{ inputs.matrix }}
            --facts=${{ inputs.facts }}
            --only=${{ inputs.only }}
            --tag=${{ inputs.tag }}
