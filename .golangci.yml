version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - lll
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^testing\.(T|B|TB)\.Skip(f|Now)?$
          msg: use testenv.Skip, which prints the reason and fails in CI, or testenv.SkipIfShort
        - pattern: ^(assert|require)\.(Assertions\.)?Eventually
          msg: use testenv.WaitUntil
    lll:
      line-length: 120
      tab-width: 4
    # Imports run one way: cli → panes → tui → keymap, and panes → actions → datasource.
    # depguard checks direct imports; internal/test/conventions checks the transitive ones.
    depguard:
      rules:
        keymap:
          files: ["${base-path}/keymap/**", "!$test"]
          deny:
            - { pkg: bpmtop/, desc: keymap imports no package of this module }
        tui:
          files: ["${base-path}/tui/**", "!$test"]
          deny:
            - { pkg: bpmtop/panes, desc: tui is independent of the panes }
            - { pkg: bpmtop/actions, desc: tui runs no action }
            - { pkg: bpmtop/datasource, desc: tui is independent of the data model }
        panes:
          files: ["${base-path}/panes/**", "!$test"]
          list-mode: lax
          allow:
            - bpmtop/datasource/poll
            - bpmtop/datasource/monitor
            - bpmtop/datasource/eventstream
            - bpmtop/datasource/report
          deny:
            - { pkg: bpmtop/datasource/, desc: panes are independent of engines and SQL }
        core:
          files: ["${base-path}/actions/**", "${base-path}/datasource/**", "!$test"]
          deny:
            - { pkg: bpmtop/panes, desc: actions and datasource are independent of the UI }
            - { pkg: bpmtop/tui, desc: actions and datasource are independent of the UI }
            - { pkg: bpmtop/keymap, desc: actions and datasource are independent of the UI }
        datasource:
          files: ["${base-path}/datasource/**", "!$test"]
          deny:
            - { pkg: bpmtop/actions, desc: the executor calls datasource and never the reverse }
            - { pkg: bpmtop/internal/config, desc: datasource receives its settings as parameters }
            - { pkg: bpmtop/internal/demo, desc: the demo imports datasource and never the reverse }
        wiring:
          files:
            - "${base-path}/actions/**"
            - "${base-path}/datasource/**"
            - "${base-path}/panes/**"
            - "${base-path}/tui/**"
            - "!$test"
          deny:
            - { pkg: bpmtop/internal/cli, desc: only main imports the commands }
            - { pkg: bpmtop/internal/console, desc: only the commands assemble the console }
        engines:
          files:
            - "${base-path}/actions/**"
            - "${base-path}/datasource/**"
            - "!${base-path}/datasource/engines/**"
            - "!$test"
          deny:
            - { pkg: bpmtop/datasource/engines, desc: check a capability instead of an engine's identity }
        testenv:
          files: ["${base-path}/internal/test/testenv/**", "!$test"]
          list-mode: lax
          allow: [bpmtop/internal/test/testenv]
          deny:
            - { pkg: bpmtop/, desc: the tests of every package must be able to import testenv }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: internal/test/testenv/skip.go, linters: [forbidigo] }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
