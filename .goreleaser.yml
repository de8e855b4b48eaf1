# "make dist" runs this, and sets the variables that it reads. goreleaser's own facts
# about git are not used, since it has none in a clone with no remote.
version: 2
project_name: celld-exporter
dist: bin/goreleaser

builds:
  - main: ./cmd/celld-exporter
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["{{ .Env.LDFLAGS }}"]
    mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"

archives:
  - formats: [tar.gz]
    name_template: "{{ .ProjectName }}-{{ .Version }}.{{ .Os }}-{{ .Arch }}"
    wrap_in_directory: true
    # With the owner and time fixed, one commit and one Go release give the same checksums.
    builds_info: &info
      owner: root
      group: root
      mtime: "{{ .Env.SOURCE_DATE }}"
    files:
      - {src: README*, info: *info}
      - {src: CHANGELOG.md, info: *info}
      - {src: CONTRIBUTING.md, info: *info}
      - {src: SECURITY.md, info: *info}
      - {src: alerts/*.yml, info: *info}
      - {src: dashboards/*.json, info: *info}
      - {src: deploy/alertmanager, info: *info}
      - {src: deploy/grafana, info: *info}
      - {src: deploy/prometheus, info: *info}
      - {src: deploy/systemd, info: *info}
      - {src: docs, info: *info}
      - {src: examples, info: *info}

checksum:
  name_template: sha256sums.txt

snapshot:
  version_template: "{{ .Env.VERSION }}"

changelog:
  disable: true

release:
  disable: true
