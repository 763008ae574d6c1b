# Tests fawheel itself. CONTRIBUTING.md describes the tiers.
name: Tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# A newer push to a pull request makes the older run useless.
concurrency:
  group: tests-${{ github.head_ref && github.ref || github.run_id }}
  cancel-in-progress: true

jobs:
  quick:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - run: scripts/test --quick

  full:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - name: Install the versions that scripts/lint prefers
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends clang-format-14 clang-tidy-14
      # mmdebstrap needs root or user namespaces, and Ubuntu 24.04 restricts those.
      - name: Make the builder image
        run: sudo scripts/builder-image
      - run: scripts/test
