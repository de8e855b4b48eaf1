.PHONY: dist image chart test-dist release publish interface

# A clean checkout of the tag v1.2.3 is version 1.2.3. Anything else is a development build of the chart's appVersion.
RELEASE = $(if $(MODIFIED),,$(patsubst v%,%,$(shell git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null)))
MODIFIED = $(if $(shell git status --porcelain --untracked-files=no),-modified)
APP_VERSION = $(shell awk '$$1 == "appVersion:" { gsub(/"/, ""); print $$2 }' deploy/helm/celld-exporter/Chart.yaml)
VERSION = $(or $(RELEASE),$(APP_VERSION)-dev.g$(shell git rev-parse --short HEAD)$(MODIFIED))
SOURCE_DATE = $(shell TZ=UTC git log -1 --date=format-local:%Y-%m-%dT%H:%M:%SZ --format=%cd)
STAMP = Version=$(VERSION) Revision=$(shell git rev-parse HEAD)$(MODIFIED) BuildDate=$(SOURCE_DATE)
RELEASE_LDFLAGS = -s -w $(addprefix -X github.com/prometheus/common/version.,$(STAMP))

# REPOSITORY is where the image is pulled from, as in ghcr.io/OWNER/celld-exporter. The default is the name that a checkout's chart looks for.
REPOSITORY = celld-exporter
TAG = $(or $(RELEASE),$(APP_VERSION))
IMAGE = $(REPOSITORY):$(TAG)
IMAGE_FILE = dist/celld-exporter.tar
ARCH = $(shell go env GOARCH)
RELEASE_ARCHES = amd64 arm64

# --snapshot is what lets goreleaser run with no tag or remote. The version is the same either way.
# It empties the folder that it works in, so that is not dist/.
dist: tools ## Build archives for Linux and macOS, with checksums, into dist/
	VERSION='$(VERSION)' LDFLAGS='$(RELEASE_LDFLAGS)' SOURCE_DATE='$(SOURCE_DATE)' \
	  SOURCE_DATE_EPOCH=$$(git log -1 --format=%ct) goreleaser release --snapshot --clean --timeout=2h
	mkdir -p dist && rm -f dist/celld-exporter-*.tar.gz
	mv bin/goreleaser/*.tar.gz bin/goreleaser/sha256sums.txt dist/

image: tools ## Build dist/celld-exporter.tar, a container image, with no engine; ARCH=arm64 for another processor
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath -ldflags='$(RELEASE_LDFLAGS)' -o bin/image/celld-exporter ./cmd/celld-exporter
	scripts/build-image bin/image/celld-exporter '$(IMAGE)' '$(IMAGE_FILE)'

chart: tools ## Package the Helm chart into dist/; REPOSITORY=HOST/NAME is the image that it runs
	rm -rf bin/chart && mkdir -p bin && cp -R deploy/helm/celld-exporter bin/chart
	sed 's|^  repository: .*|  repository: $(REPOSITORY)|' deploy/helm/celld-exporter/values.yaml >bin/chart/values.yaml
	helm package bin/chart --version='$(VERSION)' --app-version='$(TAG)' --destination=dist

test-dist: dist image ## Build the archives and the image, and test them
	DIST_VERSION='$(VERSION)' go test ./test/release -count=1 -run Dist

release: test-dist chart ## Build and test all that a tag publishes, for the image REPOSITORY=HOST/NAME
	for arch in $(RELEASE_ARCHES); do $(MAKE) image ARCH=$$arch IMAGE_FILE=dist/image-$$arch.tar || exit; done

# The chart goes last, so that it never names an image that is not there.
publish: tools ## Push the images and the chart of "make release" to REPOSITORY=HOST/NAME
	@test -n '$(RELEASE)' || { echo 'only a clean checkout of a tag such as v1.2.3 is published' >&2; exit 2; }
	@test -n '$(findstring /,$(REPOSITORY))' || { echo 'name the registry, as in REPOSITORY=ghcr.io/OWNER/celld-exporter' >&2; exit 2; }
	for arch in $(RELEASE_ARCHES); do crane push dist/image-$$arch.tar '$(IMAGE)'-$$arch || exit; done
	crane index append --tag='$(IMAGE)' $(addprefix --manifest=$(IMAGE)-,$(RELEASE_ARCHES))
	helm push $(HELM_PUSH_FLAGS) 'dist/celld-exporter-$(VERSION).tgz' 'oci://$(REPOSITORY)/charts'

interface: ## Record additions to the promised interface in api/
	UPDATE_GOLDEN=1 go test ./cmd/celld-exporter ./test/interface -count=1 -run Promise
