VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null || git describe --always --dirty 2>/dev/null | sed 's/^/v0.0.0-g/')
# Where the archives of make dist will be published.
DIST_URL ?= https://example.com/handover/releases/$(VERSION)
CLUSTER_DIR ?= .cluster
# Narrow test, bench or lint: make test PACKAGES=./policy
PACKAGES ?= ./...

# Prints the path of a program, installing it first if need be.
LOCATE := go run ./test/cmd/locate

.PHONY: compile build generate up down demo test race e2e differential test-flux test-release bench lint dist

# Fills a cold build cache. The compiler is quicker when it seldom collects garbage, which the tests should not inherit.
compile:
	GOGC=400 go list -export -test -tags=e2e,release ./... >/dev/null
	GOGC=400 $(LOCATE) opa gatekeeper gator controller-gen >/dev/null

build:
	go build -ldflags '-X example.com/handover/internal/cli.version=$(VERSION)' -o bin/ ./cmd/...

API := internal/shared/api/v1alpha1
DEEP_COPIES := $(API)/zz_generated.deepcopy.go
CRD := charts/handover/crds/exceptionrecords.yaml
generate:
	gen=$$($(LOCATE) controller-gen) && "$$gen" object paths=./$(API) && \
		crd=$$("$$gen" crd paths=./$(API) output:stdout) && printf '%s\n' "$$crd" > $(CRD)

up:
	@go run ./test/cmd/localcluster up '$(CLUSTER_DIR)'

down:
	@go run ./test/cmd/localcluster down '$(CLUSTER_DIR)'

demo:
	@echo 'Fetching a control plane and building Handover. From a cold cache that takes about 10 minutes on two cores.'
	@go run ./test/cmd/demo

# Tests mostly wait for the API server, so more run at once than there are cores. A first run builds programs.
test:
	@echo 'Building Handover and its tests, and opa, Gatekeeper and controller-gen, which they run.'
	@echo 'From a cold cache on two cores, Handover takes about 10 minutes, and the other three 10 more.'
	opa=$$($(LOCATE) opa) && "$$opa" test rego
	go test -count=1 -vet=off -parallel=6 -timeout=75m $(PACKAGES)

# The packages that share memory among goroutines, and two suites that run the webhook and the CLI, which GOFLAGS
# instruments too. A race in those programs may fail no test, so reports go to files.
# No package of the ordinary build can be reused, and leaving out inlining and debug data makes the second build quicker.
RACE_PACKAGES ?= ./policy ./internal/admission/... ./internal/report/check ./internal/shared/overlap ./test/admission ./test/cmd/demo
RACE_FLAGS := GOFLAGS="$$(go env GOFLAGS) -race '-gcflags=all=-l -dwarf=false'"
RACE_REPORTS := $(CURDIR)/.cache/races
race:
	@rm -rf '$(RACE_REPORTS)' && mkdir -p '$(RACE_REPORTS)'
	GOGC=400 $(RACE_FLAGS) go list -export -test $(RACE_PACKAGES) ./cmd/... >/dev/null
	$(RACE_FLAGS) GORACE="log_path='$(RACE_REPORTS)/race'" \
		go test -count=1 -vet=off -parallel=4 -timeout=30m $(RACE_PACKAGES); status=$$?; \
		! grep -rh '' '$(RACE_REPORTS)' && exit $$status

# Moves under traffic: in a cluster of its own, or in the one that HANDOVER_E2E_KUBECONFIG names.
# Only the real kube-proxy needs a network namespace, and the databases cannot run in it.
E2E_EXEC := $(if $(filter kube-proxy,$(HANDOVER_PROXY)),-exec 'go run example.com/handover/test/cmd/trafficcluster')
E2E_FLAGS ?= -skip 'Slow$(if $(E2E_EXEC),|Database)'
e2e:
	go test -count=1 -vet=off -tags=e2e -parallel=8 -timeout=120m -v $(E2E_EXEC) ./test/e2e $(E2E_FLAGS)
	$(if $(filter file,$(origin E2E_FLAGS)),$(MAKE) differential)

# Holds the webhook's verdicts to whom Traefik answers from. make e2e runs it too, unless E2E_FLAGS is given.
differential:
	go test -count=1 -vet=off -tags=e2e -timeout=120m -v ./test/differential $(DIFFERENTIAL_FLAGS)

# Moves what Flux's own controllers sync from Git.
test-flux:
	@echo "Building Flux's two controllers. On two cores that takes about 5 minutes more than Handover, once."
	go test -count=1 -vet=off -tags=flux -parallel=4 -timeout=60m -v ./test/flux

# Builds a release of the last commit, and uses each part of it outside the checkout. Then upgrades from the last release.
test-release:
	go test -count=1 -tags=release -p=1 -timeout=60m ./test/release/...

bench:
	go test -run='^$$' -bench=. -benchmem -p=1 -timeout=60m $(PACKAGES)
	go run ./test/bench $(BENCH_FLAGS)

# The linter caches findings with the paths it saw them at. Shared between checkouts, that cache reports another
# checkout's files, and misses their nolint comments once it is gone.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/golangci-lint
lint:
	gen=$$($(LOCATE) controller-gen) && "$$gen" object paths=./$(API) output:stdout | diff $(DEEP_COPIES) - && \
		"$$gen" crd paths=./$(API) output:stdout | diff $(CRD) - || { echo 'run: make generate' >&2; exit 1; }
	go vet $(PACKAGES)
	lint=$$($(LOCATE) golangci-lint) && "$$lint" run $(PACKAGES)
	opa=$$($(LOCATE) opa) && "$$opa" check --strict rego
	regal=$$($(LOCATE) regal) && REGAL_DISABLE_VERSION_CHECK=true "$$regal" lint rego
	helm=$$($(LOCATE) helm) && "$$helm" lint --strict --namespace handover-system charts/handover

dist:
	helm=$$($(LOCATE) helm) && go run ./tools/dist -helm "$$helm" -version '$(VERSION)' -url '$(DIST_URL)' -platforms '$(PLATFORMS)'
