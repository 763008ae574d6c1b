# Builds the Windows cells of a matrix: bundles on Linux, run.ps1 on Windows, upload on Linux.
# Each section's `runner` picks a hosted, self-hosted or CodeBuild machine; see docs/windows.md.
name: Windows wheels

on:
  workflow_call:
    inputs:
      matrix: { type: string, required: true }
      only: { type: string, default: "*" }
      tag: { type: string }
  workflow_dispatch:
    inputs:
      matrix:
        description: The matrix file
        default: matrix/examples/windows.json
      only:
        description: A glob of job ids
        default: "*"
      tag:
        description: The release to upload to; leave it empty to upload nothing

permissions:
  contents: read

env:
  MATRIX: ${{ inputs.matrix }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      groups: ${{ steps.plan.outputs.groups }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/fawheel
      - name: Plan
        id: plan
        shell: bash
        env:
          ONLY: ${{ inputs.only }}
          GH_TOKEN: ${{ github.token }}
        # The jobs of a group share their kernels, so they run on one machine.
        run: |
          fawheel plan --matrix "$MATRIX" --only "$ONLY" --repo "$GITHUB_REPOSITORY" --format github |
            jq -r '[.include[] | select(.platform == "windows_x86_64")
              | .cuda = (.only | capture("-cu(?<version>[0-9.]+)-").version)
              | .name = (.only | split(" ")[0] | sub("-cp[0-9]+t?-"; "-"))] | "groups=\(.)"' \
              >>"$GITHUB_OUTPUT"

  bundle:
    needs: plan
    if: needs.plan.outputs.groups != '[]'
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.groups) }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/fawheel
      - name: Write the bundles
        env:
          IDS: ${{ matrix.only }}
        run: |
          for id in $IDS; do
            fawheel bundle --matrix "$MATRIX" --only "$id" --out "bundles/$id"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: bundles-${{ strategy.job-index }}
          path: bundles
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
      ${{ startsWith(matrix.runner, 'codebuild')
      && fromJSON(format('["{0}-{1}-{2}", "buildspec-override:true"]', matrix.runner, github.run_id, github.run_attempt))
      || matrix.runner == 'self-hosted' && fromJSON('["self-hosted", "windows"]')
      || matrix.runner }}
    timeout-minutes: 2160
    defaults:
      run:
        shell: powershell
    env:
      # A machine of your own keeps its toolkits and its cache.
      FRESH: ${{ startsWith(matrix.runner, 'windows-') || startsWith(matrix.runner, 'codebuild') }}
    steps:
      - name: Remove what an earlier run left
        run: "'bundles', 'dist' | Where-Object { Test-Path $_ } | Remove-Item -Recurse -Force"
      - uses: actions/download-artifact@v4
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
        timeout-minutes: ${{ startsWith(matrix.runner, 'windows-') && 325 || 2130 }}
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
      - uses: actions/upload-artifact@v4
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
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { pattern: wheels-*, merge-multiple: true, path: dist }
      - uses: ./.github/actions/fawheel
        with:
          args: |
            upload
            --tag=${{ inputs.tag }}
            dist
