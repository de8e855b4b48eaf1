version: "2"
run:
  timeout: 30m
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - misspell
    - nolintlint
    - revive
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # The rows of docs/architecture.md, from the last to the first. Each rule guards one folder: only its own
    # files and those of later rows may import it. A new folder imports none of these until it is given a row.
    # words, input and retry are before every row, so they have no rule.
    depguard:
      rules:
        # Row 8
        app:
          files: [$all, &tests "!$test", &commands "!${base-path}/{cmd,test,dashboards}/**", "!${base-path}/internal/app/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/app$}]
        # Row 7
        web:
          files: [$all, *tests, *commands, &row8 "!${base-path}/internal/app/**", "!${base-path}/internal/web/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/web}]
        demo:
          files: [$all, *tests, *commands, *row8, "!${base-path}/internal/demo/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/demo}]
        # Row 6
        daemon:
          files: [$all, *tests, *commands, *row8, &row7 "!${base-path}/internal/{web,demo}/**", "!${base-path}/internal/daemon/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/daemon}]
        report:
          # A printed schedule quotes the review that offers it.
          files: [$all, *tests, *commands, *row8, *row7, "!${base-path}/internal/{report,approve/manifest}/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/report}]
        manifest:
          files: [$all, *tests, *commands, *row8, *row7, "!${base-path}/internal/approve/manifest/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/approve/manifest}]
        # Row 5
        discovery:
          files: [$all, *tests, *commands, *row8, *row7, &row6 "!${base-path}/internal/{daemon,report,approve/manifest}/**", "!${base-path}/internal/discovery/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/discovery}]
        replay:
          # The review prices a schedule by replaying it.
          files: [$all, *tests, *commands, *row8, *row7, *row6, "!${base-path}/internal/{plan/replay,review}/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/plan/replay}]
        review:
          files: [$all, *tests, *commands, *row8, *row7, *row6, "!${base-path}/internal/review/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/review}]
        # Row 4
        config:
          files: [$all, *tests, *commands, *row8, *row7, *row6, &row5 "!${base-path}/internal/{discovery,plan/replay,review}/**", "!${base-path}/internal/config/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/config}]
        approve:
          files: [$all, *tests, *commands, *row8, *row7, *row6, *row5, "!${base-path}/internal/approve/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/approve}]
        history:
          files: [$all, *tests, *commands, *row8, *row7, *row6, *row5, "!${base-path}/internal/history/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/history}]
        plan:
          files: [$all, *tests, *commands, *row8, *row7, *row6, *row5, "!${base-path}/internal/plan/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/plan}]
        # Row 3
        exporter:
          files: [$all, *tests, *commands, *row8, *row7, *row6, *row5, &row4 "!${base-path}/internal/{config,approve,history,plan}/**", "!${base-path}/exporter/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/exporter}]
        fleet:
          files: [$all, *tests, *commands, *row8, *row7, *row6, *row5, *row4, "!${base-path}/internal/fleet/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/fleet}]
        # Row 2
        recommend:
          files: [$all, *tests, *commands, *row8, *row7, *row6, *row5, *row4, &row3 "!${base-path}/{exporter,internal/fleet}/**", "!${base-path}/recommend/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/recommend}]
        # Row 1
        poller:
          files: [$all, *tests, *commands, *row8, *row7, *row6, *row5, *row4, *row3, &row2 "!${base-path}/recommend/**", "!${base-path}/poller/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/poller}]
        calendar:
          files: [$all, *tests, *commands, *row8, *row7, *row6, *row5, *row4, *row3, *row2, "!${base-path}/internal/calendar/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/calendar}]
        promapi:
          files: [$all, *tests, *commands, *row8, *row7, *row6, *row5, *row4, *row3, *row2, "!${base-path}/internal/promapi/**"]
          deny: [{pkg: github.com/celld-exporter/celld-exporter/internal/promapi}]
    gocognit:
      min-complexity: 35
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
