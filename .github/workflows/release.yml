name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  pack:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, product: site }
          # The oldest runner, so that the binary asks little of the system's C library.
          - { os: ubuntu-22.04, product: cli }
          - { os: macos-latest, product: cli }
          - { os: windows-latest, product: cli }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: cargo xtask dist ${{ matrix.product }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.product }}-${{ matrix.os }}
          path: pkg/*.tar.gz

  publish:
    needs: pack
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" ./*.tar.gz --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
