# CONTRIBUTING.md says how to release.
version: 2
project_name: bpmtop

before:
  hooks:
    - go run ./internal/tools/gendocs generated

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X bpmtop/internal/version.releaseVersion=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    wrap_in_directory: true
    files:
      - "*.md"
      - config.toml.example
      - contrib
      - docs
      - { src: generated/bpmtop.1.gz, dst: man, strip_parent: true }
      - { src: "generated/bpmtop.{bash,fish,ps1,zsh}", dst: completions, strip_parent: true }

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The bpmtop maintainers
    section: admin
    description: |-
      Terminal operations console for workflow engines
      It shows instance states, arrivals, call trees and the recovery queue from
      an engine's database, recovers and purges with a preview and a journal, and
      injects load.
    contents:
      - { src: generated/bpmtop.1.gz, dst: /usr/share/man/man1/bpmtop.1.gz }
      - { src: generated/bpmtop.bash, dst: /usr/share/bash-completion/completions/bpmtop }
      - { src: generated/bpmtop.fish, dst: /usr/share/fish/vendor_completions.d/bpmtop.fish }
      - { src: generated/bpmtop.zsh, dst: /usr/share/zsh/vendor-completions/_bpmtop, packager: deb }
      - { src: generated/bpmtop.zsh, dst: /usr/share/zsh/site-functions/_bpmtop, packager: rpm }
      - { src: contrib/bpmtop-watch@.service, dst: /usr/lib/systemd/system/bpmtop-watch@.service }
      # The example names made-up hosts, so it must not become /etc/bpmtop/config.toml.
      - { src: config.toml.example, dst: /usr/share/doc/bpmtop/config.toml.example }
      - { src: "./*.md", dst: /usr/share/doc/bpmtop/ }
      - { src: docs, dst: /usr/share/doc/bpmtop/docs, type: tree }
      - { dst: /usr/share/doc/bpmtop, type: dir }
      - { dst: /etc/bpmtop, type: dir }

changelog:
  disable: true # CHANGELOG.md is written by hand

release:
  disable: true # the project has no place to publish to yet
