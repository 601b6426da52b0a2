version: "2"
run:
  build-tags: [bench, e2e, public]
linters:
  enable: [copyloopvar, errorlint, gocritic, intrange, lll, misspell, nolintlint, revive, unconvert, unparam, usetesting, wastedassign]
  settings:
    errcheck:
      # Closing what was only read cannot lose anything. Writers join Close's error to their own.
      exclude-functions:
        - (*os.File).Close
        - (*muster/internal/disk.Watcher).Close
    lll:
      line-length: 140
      tab-width: 4
    usetesting:
      os-mkdir-temp: false
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [muster]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
