# Publishes fawheel itself: its wheel and its tarball for each CPU. See Releasing in CONTRIBUTING.md.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    outputs:
      outcome: ${{ steps.version.outcome }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - name: Hold the tag against the version
        id: version
        # In a fork with a matrix, the tag is one of flash-attention wheels.
        if: ${{ !hashFiles('matrix.json') }}
        run: |
          grep --quiet --fixed-strings "project(fawheel VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt || {
            echo "::error file=CMakeLists.txt::The version is not that of the tag. Set it, and tag again."
            exit 1
          }

  build:
    needs: check
    if: needs.check.outputs.outcome == 'success'
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - run: scripts/portable
      - name: Test the wheel and the tarball
        env:
          FAWHEEL_PORTABLE: build/portable
        # The tests replace /etc in a user namespace, and Ubuntu 24.04 restricts those.
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          python3 -m venv build/venv
          build/venv/bin/pip install --quiet -r tests/requirements.txt
          build/venv/bin/pytest -m real tests/real/test_portable.py -k 'not git_url'
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: build/portable

  github:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with: { merge-multiple: true }
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum fawheel-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes fawheel-* SHA256SUMS

  pypi:
    needs: github
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with: { merge-multiple: true, path: dist }
      - run: rm dist/*.tar.gz # PyPI would take them for source archives.
      - uses: pypa/gh-action-pypi-publish@release/v1
