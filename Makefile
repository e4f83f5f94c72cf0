VERSION ?= 0.1.0
PREFIX ?= /usr/local
BIN ?= bin
COMMANDS := salt salt-api salt-call salt-cp salt-key salt-master salt-minion salt-proxy salt-run salt-ssh
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
NFPM ?= go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
# The property tests try the same inputs on every run; 0 picks new ones.
export RAPID_SEED ?= 1
ARCHES ?= amd64 arm64
COMMIT := $(shell git rev-parse --short=12 HEAD 2>/dev/null || echo unknown)
GO_BUILD := CGO_ENABLED=$(if $(findstring -race,$(GOFLAGS)),1,0) go build -buildvcs=false -ldflags '-s -w -X natron/internal/version.release=$(VERSION) -X natron/internal/version.commit=$(COMMIT)'

.PHONY: install package build test race slow lint bench soak reference

build:
	$(GO_BUILD) -o $(BIN)/natron ./cmd/natron
	@for name in $(COMMANDS); do ln -sf natron $(BIN)/$$name; done

test:
	@[ "$$(id -u)" = 0 ] || echo "The tests that need root are skipped; go test -v names them."
	go test -timeout $(or $(TEST_TIMEOUT),20m) ./...

# The commands that the tests run are built with the detector too, and a race in any of them fails this.
race:
	@reports=$$(mktemp -d); chmod 1777 $$reports; trap 'rm -rf $$reports' EXIT; \
	KEEP=$$reports GORACE="log_path=$$reports/race atexit_sleep_ms=0" GOFLAGS=-race CGO_ENABLED=1 $(MAKE) test TEST_TIMEOUT=1h; \
	status=$$?; ! cat $$reports/race.* 2>/dev/null && exit $$status

slow:
	go test -tags slow -timeout 1h ./integration/guest ./integration/apps

lint:
	go vet ./...
	$(GOLANGCI_LINT) run
	cd internal/python && ruff check --no-cache && ruff format --no-cache --check && mypy

# SALT_BIN and GRLX_BIN are folders of the peers' commands, and FORMULAS one of formulas. ONLY picks rows by a regular expression.
bench:
	@disk=$$(mktemp -d /var/tmp/natron.XXXX); chmod 755 $$disk; trap 'rm -rf $$disk' EXIT; \
	KEEP=$$disk NATRON_SITE_DIR=$$disk go test -C integration/bench -timeout 2h -run '^$$' -bench '$(or $(ONLY),.)' -benchtime 1x | grep --line-buffered -v '^Benchmark.*ns/op'

soak:
	NATRON_SOAK=full NATRON_TEST_SANDBOX=off go test ./integration -timeout 1h -run TestSoak -count 1 -v

reference:
	go test ./cmd/internal/cli -run Reference -update

# The salt* names are left out with SALT_NAMES=no, for a machine that has Salt.
install: build
	install -D -m 755 $(BIN)/natron $(DESTDIR)$(PREFIX)/bin/natron
	go run -buildvcs=false ./cmd/manuals dist/share
	mkdir -p $(DESTDIR)$(PREFIX)/share/natron $(DESTDIR)$(PREFIX)/lib/systemd/system
	cp -R dist/share/natron/. $(DESTDIR)$(PREFIX)/share
	cp -R deploy/config deploy/cluster deploy/migrate $(DESTDIR)$(PREFIX)/share/natron
	for unit in deploy/systemd/*; do sed 's|/usr/bin|$(PREFIX)/bin|' $$unit >$(DESTDIR)$(PREFIX)/lib/systemd/system/$${unit##*/}; done
ifneq ($(SALT_NAMES),no)
	for name in $(COMMANDS); do ln -sf natron $(DESTDIR)$(PREFIX)/bin/$$name; done
	cp -R dist/share/salt/. $(DESTDIR)$(PREFIX)/share
endif

package:
	go run -buildvcs=false ./cmd/manuals dist/share
	set -e; export VERSION=$(VERSION); \
	for ARCH in $(ARCHES); do \
		GOARCH=$$ARCH $(GO_BUILD) -o dist/$$ARCH/natron ./cmd/natron; \
		for name in $(COMMANDS); do ln -sf natron dist/$$ARCH/$$name; done; \
		tar -czf dist/natron-$(VERSION)-linux-$$ARCH.tar.gz --owner=0 --group=0 LICENSE README.md docs deploy -C dist share -C $$ARCH natron $(COMMANDS); \
	done; \
	for format in deb rpm; do \
		for ARCH in $(ARCHES); do ARCH=$$ARCH $(NFPM) package -f deploy/packages/natron.yaml -p $$format -t dist; done; \
		$(NFPM) package -f deploy/packages/natron-salt.yaml -p $$format -t dist; \
	done
