# "make dist" runs this, and works out VERSION, LDFLAGS and SOURCE_DATE. goreleaser's own
# facts about git are not used, since it has none in a clone with no remote.
version: 2
project_name: celld-exporter

builds:
  - main: ./cmd/celld-exporter
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["{{ .Env.LDFLAGS }}"]

archives:
  - formats: [tar.gz]
    name_template: "{{ .ProjectName }}-{{ .Version }}.{{ .Os }}-{{ .Arch }}"
    wrap_in_directory: true
    # With the owner and time fixed, one commit always gives the same checksums.
    builds_info: &info
      owner: root
      group: root
      mtime: "{{ .Env.SOURCE_DATE }}"
    files:
      - {src: README*, info: *info}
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
