# Builds the wheels of a matrix that no release has yet. Run it until nothing is left.
# To use it in another repository, see docs/ci.md.
name: Wheels

on:
  workflow_dispatch:
    inputs:
      tag:
        description: The release to upload to
        required: true
      matrix:
        description: The matrix file
        default: matrix/examples/cuda.json
      shards:
        description: How many runners compile each kernel group
        default: "8"

permissions:
  contents: write

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      kernels: ${{ steps.kernels.outputs.stdout }}
      wheels: ${{ steps.wheels.outputs.stdout }}
    steps:
      - uses: actions/checkout@v4
      - id: kernels
        uses: ./.github/actions/fawheel
        with:
          args: |
            plan
            --matrix=${{ inputs.matrix }}
            --tag=${{ inputs.tag }}
            --format=github
            --shards=${{ inputs.shards }}
      - id: wheels
        uses: ./.github/actions/fawheel
        with:
          args: |
            plan
            --matrix=${{ inputs.matrix }}
            --tag=${{ inputs.tag }}
            --format=github
            --skip=*-windows_*

  kernels:
    needs: plan
    if: needs.plan.outputs.kernels != '{"include":[]}'
    name: ${{ matrix.platform }} shard ${{ matrix.shard }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.kernels) }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/fawheel
        with:
          free-disk: true
          args: |
            build
            --matrix=${{ inputs.matrix }}
            --only=${{ matrix.only }}
            --shard=${{ matrix.shard }}
            --cache-release=kernel-cache
            --time-budget=5h30m

  # It compiles whatever a failed shard has left.
  wheels:
    needs: [plan, kernels]
    if: ${{ !cancelled() && needs.plan.result == 'success' && needs.plan.outputs.wheels != '{"include":[]}' }}
    name: ${{ matrix.platform }} wheels
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.wheels) }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/fawheel
        with:
          free-disk: true
          args: |
            build
            --matrix=${{ inputs.matrix }}
            --only=${{ matrix.only }}
            --tag=${{ inputs.tag }}
            --cache-release=kernel-cache
            --cache-limit=20G
            --time-budget=5h30m

  windows:
    uses: ./.github/workflows/windows.yml
    with:
      matrix: ${{ inputs.matrix }}
      tag: ${{ inputs.tag }}

  pages:
    needs: [wheels, windows]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/fawheel
        with:
          args: |
            pages
            --matrix=${{ inputs.matrix }}
            --branch=gh-pages
