version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    depguard:
      rules:
        registry:
          files: ["**/registry/**"]
          deny:
            - { pkg: jaigent/host, desc: the registry knows nothing of its owners }
            - { pkg: jaigent/cli, desc: the registry knows nothing of its callers }
            - { pkg: jaigent/py, desc: the registry knows nothing of Python }
        pybridge:
          files: ["**/pybridge/**"]
          deny:
            - { pkg: jaigent/registry, desc: "pybridge knows CPython, not tools" }
            - { pkg: jaigent/host, desc: "pybridge knows CPython, not plugins" }
            - { pkg: jaigent/cli, desc: "pybridge knows CPython, not commands" }
        pyruntime:
          files: ["**/host/internal/pyruntime/**", "**/host/internal/pyenv/**"]
          deny:
            - { pkg: jaigent/host/internal/plugin, desc: "the runtime and the choice of Python know nothing of discovery" }
        host:
          files: ["**/host/**"]
          deny:
            - { pkg: jaigent/cli, desc: host must work without the command line }
        cgo:
          files: ["!**/pybridge/**"]
          deny:
            - { pkg: C$, desc: all cgo stays in pybridge }
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0
