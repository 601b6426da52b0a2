name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - if: runner.os == 'Linux'
        run: sudo apt-get update -q && sudo apt-get install -qy tmux git-lfs jq
      - if: runner.os == 'macOS'
        run: brew install tmux git-lfs jq
      - name: Play the demo
        run: |
          go build ./...
          tmux new-session -d -x 40 -y 40 'go run . demo'
          for _ in $(seq 120); do
            tmux capture-pane -p | grep claude && exit
            sleep 1
          done
          exit 1
      - run: make test

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md dist/*.tar.gz dist/*.deb dist/*checksums.txt
        env:
          GH_TOKEN: ${{ github.token }}
