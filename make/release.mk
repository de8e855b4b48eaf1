.PHONY: dist image test-dist interface

# A clean checkout of the tag v1.2.3 is version 1.2.3. Anything else is a development build of the chart's appVersion.
RELEASE = $(if $(MODIFIED),,$(patsubst v%,%,$(shell git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null)))
MODIFIED = $(if $(shell git status --porcelain --untracked-files=no),-modified)
APP_VERSION = $(shell awk '$$1 == "appVersion:" { gsub(/"/, ""); print $$2 }' deploy/helm/celld-exporter/Chart.yaml)
VERSION = $(or $(RELEASE),$(APP_VERSION)-dev.g$(shell git rev-parse --short HEAD)$(MODIFIED))
SOURCE_DATE = $(shell TZ=UTC git log -1 --date=format-local:%Y-%m-%dT%H:%M:%SZ --format=%cd)
STAMP = Version=$(VERSION) Revision=$(shell git rev-parse HEAD)$(MODIFIED) BuildDate=$(SOURCE_DATE)
RELEASE_LDFLAGS = -s -w $(addprefix -X github.com/prometheus/common/version.,$(STAMP))

# The name that the chart looks for by default.
IMAGE = celld-exporter:$(or $(RELEASE),$(APP_VERSION))
ARCH = $(shell go env GOARCH)

# --snapshot is what lets goreleaser run with no tag or remote. The version is the same either way.
dist: tools ## Build archives for Linux and macOS, with checksums, into dist/
	VERSION='$(VERSION)' LDFLAGS='$(RELEASE_LDFLAGS)' SOURCE_DATE='$(SOURCE_DATE)' \
	  SOURCE_DATE_EPOCH=$$(git log -1 --format=%ct) goreleaser release --snapshot --clean --timeout=2h

image: tools ## Build dist/celld-exporter.tar, a container image, with no engine; ARCH=arm64 for another processor
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath -ldflags='$(RELEASE_LDFLAGS)' -o bin/image/celld-exporter ./cmd/celld-exporter
	scripts/build-image bin/image/celld-exporter '$(IMAGE)' dist/celld-exporter.tar

test-dist: dist ## Build the archives and the image, and test them
	$(MAKE) image
	DIST_VERSION='$(VERSION)' go test ./test/release -count=1 -run Dist

interface: ## Record additions to the promised interface in api/
	UPDATE_GOLDEN=1 go test ./cmd/celld-exporter ./test/interface -count=1 -run Promise
