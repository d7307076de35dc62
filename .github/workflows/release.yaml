# Not run yet: it needs GitHub and a container engine.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
    - uses: actions/checkout@v4
    - name: The tag is the crate's version
      run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
    - uses: EmbarkStudios/cargo-deny-action@v2
    - uses: mamba-org/setup-micromamba@v2
    - run: rustup toolchain install 1.95 --profile minimal && cargo +1.95 test --locked
      env:
        # Tests that need Chromium or Prometheus are then skipped, rather than failed.
        CI: "false"

  binaries:
    needs: check
    strategy:
      matrix:
        include:
        - {runner: ubuntu-22.04, platform: linux-amd64}
        - {runner: ubuntu-22.04-arm, platform: linux-arm64}
        - {runner: macos-15, platform: darwin-arm64}
    runs-on: ${{ matrix.runner }}
    steps:
    - uses: actions/checkout@v4
    - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
    - run: cargo build --release --locked --package statusfold --target host-tuple
      env:
        # The image has no C library.
        RUSTFLAGS: ${{ runner.os == 'Linux' && '-C target-feature=+crt-static' || '' }}
    - run: tar -czf "statusfold-$GITHUB_REF_NAME-${{ matrix.platform }}.tar.gz" LICENSE -C target/*/release statusfold
    - uses: actions/upload-artifact@v4
      with:
        name: ${{ matrix.platform }}
        path: "*.tar.gz"

  publish:
    needs: binaries
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
    - uses: actions/checkout@v4
    - uses: docker/setup-buildx-action@v3
    - uses: actions/download-artifact@v4
      with:
        path: dist
        merge-multiple: true
    - name: Image
      run: |
        image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
        for arch in amd64 arm64; do
          install -D -m 644 /etc/ssl/certs/ca-certificates.crt "target/image/$arch/etc/ssl/certs/ca-certificates.crt"
          mkdir -p "target/image/$arch/usr/local/bin"
          tar -xzf dist/*-linux-"$arch".tar.gz -C "target/image/$arch/usr/local/bin" statusfold
        done
        docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
        docker buildx build --platform linux/amd64,linux/arm64 --tag "$image" --push .
    - name: Chart
      run: |
        sed -i "s|repository: statusfold|repository: ghcr.io/${GITHUB_REPOSITORY,,}|" deploy/chart/values.yaml
        helm package deploy/chart --destination dist
        helm push dist/*.tgz "oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"
    - name: Release
      working-directory: dist
      run: |
        sha256sum -- *gz > SHA256SUMS
        gh release create "$GITHUB_REF_NAME" --generate-notes -- *
