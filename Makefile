.DEFAULT_GOAL := help
export PATH := $(CURDIR)/.tools/bin:$(PATH)
# The linter's cache holds absolute paths, so one that checkouts share reports on another checkout's files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

# Each folder with a go.mod: the product, and generators that stay out of its go.mod.
MODULES := . $(patsubst %/go.mod,%,$(wildcard */go.mod */*/go.mod))
TESTFLAGS ?=
# These packages spend their time on pure code in virtual time, which the race detector only makes ten times slower.
SIMULATIONS := /(recommend|internal/(demo|demo/sim|plan/replay|plan/replay/trace|review)|test/(closedloop|findings|promises|recordings|replay|voice))$$
# ALSO_UNRACED is a pattern for more packages to test without the race detector.
UNRACED := $(SIMULATIONS)$(addprefix |,$(ALSO_UNRACED))
GO_TEST := go test -count=1 -timeout=40m
GO_TEST_UNRACED := $(GO_TEST) $(filter-out -race,$(TESTFLAGS))

.PHONY: help build demo tools test test-quick lint golden

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/celld-exporter
	go build -o bin/celld-exporter ./cmd/celld-exporter

demo: build ## Run the exporter on loopback over simulated fleets
	bin/celld-exporter demo

tools: ## Install the servers and tools that tests use, into .tools/
	@scripts/install-tools

# test/kube runs a control plane against polls that are half a second apart, so it gets the machine to itself.
BESIDES_KUBE = go list ./... | grep -v '/test/kube$$'

test: tools ## Run every test; TESTFLAGS=-race adds the race detector
	$(GO_TEST_UNRACED) $$($(BESIDES_KUBE) | grep -E '$(UNRACED)')
	$(GO_TEST) $(TESTFLAGS) $$($(BESIDES_KUBE) | grep -vE '$(UNRACED)')
	$(GO_TEST_UNRACED) ./test/kube
	@for module in $(filter-out .,$(MODULES)); do (cd $$module && $(GO_TEST_UNRACED) ./...) || exit; done

test-quick: ## Run the tests outside test/, which need no server or tool
	go test $(TESTFLAGS) $$(go list ./... | grep -v '/test/')

lint: tools ## Run go vet, golangci-lint and actionlint
	actionlint .github/workflows/*.yml
	@for module in $(MODULES); do (cd $$module && go vet ./... && golangci-lint run ./...) || exit; done

golden: tools ## Rewrite golden files from the code's output; read the diff
	UPDATE_GOLDEN=1 $(MAKE) test

include $(sort $(wildcard make/*.mk))
