# Builds the wheels of a matrix that no release has yet, and publishes them under the pushed tag,
# or on a schedule under a dated one.
# docs/ci.md shows how another repository calls it.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:
    inputs:
      tag:
        description: The release to fill. With none, the wheels become artifacts
      matrix:
        description: The matrix file
        default: matrix.json
      only:
        description: Globs of job ids
      shards:
        description: How many runners compile each kernel group
        default: "8"
      partial:
        description: Publish the release even if it lacks wheels that it can never get
        type: boolean
      follow:
        description: First look for new releases of torch and of the project
        type: boolean
  workflow_call:
    inputs:
      tag: { type: string }
      matrix: { type: string, default: matrix.json }
      only: { type: string }
      facts: { type: string }
      shards: { type: string }
      partial: { type: boolean }
      follow: { type: boolean }
      sidecars: { type: boolean }
      cache-release: { type: string }
      docs-folder: { type: string }
      skip-docs: { type: boolean }
      skip-pages: { type: boolean }
      registry: { type: string }
      # No secret, since GitHub drops a job's output that holds one, as an image's name may.
      registry-user: { type: string }
    secrets:
      registry-password: { required: false }
      push-token: { required: false }
      sign-key: { required: false }

# Only a token that may write sees a draft, so even planning needs it.
permissions:
  contents: write

# Two runs at once would both build what is missing.
concurrency:
  group: fawheel-wheels
  queue: max

# A push brings no inputs, so the defaults are here.
env:
  FACTS_ARTIFACT: ${{ (inputs.follow || github.event_name == 'schedule') && 'facts' || '' }}
  MATRIX: ${{ inputs.matrix || 'matrix.json' }}
  CACHE_RELEASE: ${{ inputs.cache-release || 'kernel-cache' }}

# `$/` is the repository and commit of this file, whoever calls it.
jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      tag: ${{ steps.tag.outputs.name }}
      matrix: ${{ env.MATRIX }}
      facts-artifact: ${{ env.FACTS_ARTIFACT }}
      kernels: ${{ steps.kernels.outputs.stdout }}
      wheels: ${{ steps.wheels.outputs.stdout }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - name: Name the release
        id: tag
        env:
          TAG: ${{ inputs.tag || github.ref_type == 'tag' && github.ref_name || '' }}
          EVENT: ${{ github.event_name }}
        run: |
          if [[ -z $TAG && $EVENT == schedule ]]; then TAG=wheels-$(date --utc +%F); fi
          echo "name=$TAG" >>"$GITHUB_OUTPUT"
      # Every later job takes these facts, so that all mean the same by "latest" and by a branch.
      - name: Look for new releases
        if: env.FACTS_ARTIFACT
        uses: $/.github/actions/fawheel
        with:
          args: |
            facts
            --matrix=${{ env.MATRIX }}
            --facts=${{ inputs.facts }}
            --out=${{ runner.temp }}/facts.json
      - if: env.FACTS_ARTIFACT
        uses: actions/upload-artifact@v5
        with:
          name: ${{ env.FACTS_ARTIFACT }}
          path: ${{ runner.temp }}/facts.json
          overwrite: true
      - name: List the missing wheels, and pin their images
        id: wheels
        # A tag of fawheel itself has no matrix, and builds nothing.
        if: inputs.matrix || hashFiles('matrix.json')
        uses: $/.github/actions/fawheel
        with:
          registry: ${{ inputs.registry }}
          registry-user: ${{ inputs.registry-user }}
          registry-password: ${{ secrets.registry-password }}
          facts-artifact: ${{ env.FACTS_ARTIFACT }}
          args: |
            plan
            --matrix=${{ env.MATRIX }}
            --facts=${{ inputs.facts }}
            --only=${{ inputs.only }}
            --skip=*-windows_*
            --repo=${{ (steps.tag.outputs.name || !inputs.only) && github.repository || '' }}
            --tag=${{ steps.tag.outputs.name }}
            --format=github
            --pin-images
      - name: Split their kernels into shards
        id: kernels
        if: contains(steps.wheels.outputs.stdout, 'only')
        uses: $/.github/actions/fawheel
        with:
          facts-artifact: ${{ env.FACTS_ARTIFACT }}
          args: |
            plan
            --matrix=${{ env.MATRIX }}
            --facts=${{ inputs.facts }}
            --only=${{ inputs.only }}
            --skip=*-windows_*
            --repo=${{ (steps.tag.outputs.name || !inputs.only) && github.repository || '' }}
            --tag=${{ steps.tag.outputs.name }}
            --format=github
            --pin=${{ join(fromJSON(steps.wheels.outputs.stdout).include.*.pins, ' ') }}
            --shards=${{ inputs.shards || 8 }}
      - name: Draft the release
        if: steps.tag.outputs.name && contains(steps.wheels.outputs.stdout, 'only')
        uses: $/.github/actions/fawheel
        with:
          args: |
            release
            --tag=${{ steps.tag.outputs.name }}
            --draft
      # It stays a draft, since a published one may be immutable.
      - name: Draft the cache release
        if: contains(steps.kernels.outputs.stdout, 'only')
        uses: $/.github/actions/fawheel
        with:
          args: |
            release
            --tag=${{ env.CACHE_RELEASE }}
            --draft

  kernels:
    needs: plan
    if: contains(needs.plan.outputs.kernels, 'only')
    name: ${{ matrix.group }} shard ${{ matrix.shard }}
    runs-on: ${{ matrix.runner_labels }}
    # A hosted runner stops after 6 hours, and any job's token after 24.
    timeout-minutes: 1440
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.kernels) }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: $/.github/actions/fawheel
        with:
          free-disk: true
          sign-key: ${{ secrets.sign-key }}
          registry: ${{ inputs.registry }}
          registry-user: ${{ inputs.registry-user }}
          registry-password: ${{ secrets.registry-password }}
          facts-artifact: ${{ env.FACTS_ARTIFACT }}
          args: |
            build
            --matrix=${{ env.MATRIX }}
            --facts=${{ inputs.facts }}
            --only=${{ matrix.only }}
            --pin=${{ matrix.pins }}
            --shard=${{ matrix.shard }}
            --cache-release=${{ env.CACHE_RELEASE }}
            --cache-limit=${{ runner.environment == 'github-hosted' && '20G' || '' }}
            --containers=${{ runner.environment == 'github-hosted' && contains(matrix.only, '-rocm') && 1 || '' }}
            --time-budget=${{ runner.environment == 'github-hosted' && '5h20m' || '23h' }}

  # It compiles whatever a failed shard has left.
  wheels:
    needs: [plan, kernels]
    if: ${{ !cancelled() && needs.plan.result == 'success' && contains(needs.plan.outputs.wheels, 'only') }}
    name: ${{ matrix.group }} wheels
    permissions: { contents: write, id-token: write, attestations: write }
    runs-on: ${{ matrix.runner_labels }}
    timeout-minutes: 1440
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.wheels) }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      # ROCm's torch takes 13 GB and more, so a hosted runner gets one at a time.
      - uses: $/.github/actions/fawheel
        with:
          free-disk: true
          sign-key: ${{ secrets.sign-key }}
          registry: ${{ inputs.registry }}
          registry-user: ${{ inputs.registry-user }}
          registry-password: ${{ secrets.registry-password }}
          facts-artifact: ${{ env.FACTS_ARTIFACT }}
          args: |
            build
            --matrix=${{ env.MATRIX }}
            --facts=${{ inputs.facts }}
            --only=${{ matrix.only }}
            --pin=${{ matrix.pins }}
            --tag=${{ needs.plan.outputs.tag }}
            --draft
            ${{ inputs.sidecars && '--sidecars' || '' }}
            --cache-release=${{ env.CACHE_RELEASE }}
            --cache-limit=${{ runner.environment == 'github-hosted' && '20G' || '' }}
            --containers=${{ runner.environment == 'github-hosted' && contains(matrix.only, '-rocm') && 1 || '' }}
            --time-budget=${{ runner.environment == 'github-hosted' && '5h20m' || '23h' }}
      # GitHub vouches for the workflow that made them, and with that for fawheel's statements.
      - name: Attest the wheels and their provenance
        if: ${{ !cancelled() && needs.plan.outputs.tag && hashFiles('dist/*.intoto.jsonl') }}
        # A private repository has attestations only on Enterprise Cloud.
        continue-on-error: ${{ github.event.repository.private }}
        uses: actions/attest@v4
        with:
          subject-path: |
            dist/*.whl
            dist/*.intoto.jsonl
      - name: Keep the wheels and logs that may be nowhere else
        if: failure() || !needs.plan.outputs.tag
        uses: actions/upload-artifact@v5
        with:
          name: linux-${{ strategy.job-index }}
          path: dist
          overwrite: true
          compression-level: 0
          retention-days: 7

  windows:
    needs: plan
    if: needs.plan.outputs.wheels
    uses: ./.github/workflows/windows.yml
    permissions: { contents: write, id-token: write, attestations: write }
    with:
      matrix: ${{ needs.plan.outputs.matrix }}
      facts: ${{ inputs.facts }}
      only: ${{ inputs.only }}
      tag: ${{ needs.plan.outputs.tag }}
      keep-draft: true
      facts-artifact: ${{ needs.plan.outputs.facts-artifact }}
      sidecars: ${{ inputs.sidecars || false }}
    secrets:
      sign-key: ${{ secrets.sign-key }}

  release:
    needs: [plan, wheels, windows]
    if: ${{ !cancelled() && needs.plan.result == 'success' && needs.plan.outputs.wheels && needs.plan.outputs.tag }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: $/.github/actions/fawheel
        with:
          facts-artifact: ${{ env.FACTS_ARTIFACT }}
          args: |
            release
            --matrix=${{ env.MATRIX }}
            --facts=${{ inputs.facts }}
            --tag=${{ needs.plan.outputs.tag }}
            ${{ (inputs.partial || github.event_name == 'schedule') && '--partial' || '' }}

  # These two come last, because a draft's links die when it is published.
  docs:
    needs: [plan, release]
    if: >-
      ${{ !cancelled() && !inputs.skip-docs && needs.plan.outputs.wheels
      && (needs.plan.outputs.tag || github.ref_name == github.event.repository.default_branch) }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with: { path: tagged, persist-credentials: false }
      - uses: actions/checkout@v5
        with:
          path: default
          ref: ${{ github.event.repository.default_branch }}
          token: ${{ secrets.push-token || github.token }}
      - name: Look for the README's markers
        id: readme
        run: if grep -qs 'fawheel:start' default/README.md; then echo path=default/README.md >>"$GITHUB_OUTPUT"; fi
      - uses: $/.github/actions/fawheel
        with:
          facts-artifact: ${{ env.FACTS_ARTIFACT }}
          args: |
            pages
            --matrix=tagged/${{ env.MATRIX }}
            --facts=${{ inputs.facts && format('tagged/{0}', inputs.facts) || '' }}
            --readme=${{ steps.readme.outputs.path }}
            --out=site
      - name: Commit the history and the package list
        shell: bash
        working-directory: default
        env:
          TAG: ${{ needs.plan.outputs.tag }}
          FOLDER: ${{ inputs.docs-folder || 'doc' }}
        run: |
          mkdir -p -- "$FOLDER"
          for page in release_history.md packages.md coverage.md; do
            cp -- "../site/$page" "$FOLDER/$page"
            git --literal-pathspecs add --force -- "$FOLDER/$page"
          done
          if git diff --quiet HEAD; then exit; fi
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git commit --all --message "Update the lists of wheels${TAG:+ for $TAG}"
          for _ in 1 2 3; do
            if git push; then exit; fi
            git pull --rebase
          done
          echo '::error::The default branch refuses the commit. If it is protected, pass the secret push-token, or set skip-docs.'
          exit 1

  pages:
    needs: [plan, release]
    if: >-
      ${{ !cancelled() && !inputs.skip-pages && needs.plan.outputs.wheels
      && (needs.plan.outputs.tag || github.ref_name == github.event.repository.default_branch) }}
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - id: site
        uses: actions/configure-pages@v5
      - uses: $/.github/actions/fawheel
        with:
          facts-artifact: ${{ env.FACTS_ARTIFACT }}
          args: |
            pages
            --matrix=${{ env.MATRIX }}
            --facts=${{ inputs.facts }}
            --base-url=${{ steps.site.outputs.base_url }}
            --out=${{ runner.temp }}/site
      # A deployment fails if two attempts have left artifacts of one name.
      - uses: actions/upload-pages-artifact@v4
        with:
          name: pages-${{ github.run_attempt }}
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v4
        with:
          artifact_name: pages-${{ github.run_attempt }}
