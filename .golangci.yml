version: "2"

run:
  tests: true
  build-tags: [gpu]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - testifylint
    - unparam
    - usetesting
    - wastedassign
  settings:
    gocritic:
      disabled-checks:
        - dupSubExpr # x != x is the generic test for NaN
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        - float-compare # results are promised bit for bit
  exclusions:
    rules:
      - path: internal/gen/ # avo programs are meant to read like assembly
        text: "dot.imports"
      - path: fft/internal/plan/ # unparam does not see that a generic method implements an interface
        text: '\)\.do - result 0 \(error\) is always nil'
      - path: internal/conformance/probe_test.go # generated code, under a line directive
        text: "unlambda"

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
