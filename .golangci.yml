version: "2"
run:
  timeout: 20m
linters:
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        redis:
          files: ["!**/bitstore/**", "!**/internal/redistest/**", "!**/internal/bench/**", "!$test"]
          deny:
            - pkg: github.com/redis/go-redis
              desc: every read and write goes through bitstore
        bitstore:
          files: ["**/bitstore/**", "!$test"]
          deny:
            - { pkg: github.com/punchcard-app/punchcard/internal, desc: bitstore is a library and stands alone }
            - { pkg: github.com/punchcard-app/punchcard/web, desc: bitstore is a library and stands alone }
            - { pkg: github.com/punchcard-app/punchcard/handlers, desc: bitstore is a library and stands alone }
            - { pkg: github.com/punchcard-app/punchcard/views, desc: bitstore is a library and stands alone }
            - { pkg: github.com/punchcard-app/punchcard/static, desc: bitstore is a library and stands alone }
        downwards:
          files: ["**/handlers/**", "**/views/**", "**/static/**"]
          deny:
            - { pkg: github.com/punchcard-app/punchcard/web, desc: "imports run cli → web → handlers → views → static" }
            - { pkg: github.com/punchcard-app/punchcard/internal/cli, desc: "imports run cli → web → handlers → views → static" }
        views:
          files: ["**/views/**", "**/static/**"]
          deny:
            - { pkg: github.com/punchcard-app/punchcard/handlers, desc: "imports run cli → web → handlers → views → static" }
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: internal/released/.*_names_test\.go # they spell out every type on purpose
        text: newDeref|QF1011
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/punchcard-app]
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
