BIN ?= bin
COMMANDS := salt salt-api salt-call salt-cp salt-key salt-master salt-minion salt-proxy salt-run salt-ssh
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build test lint bench soak reference

build:
	CGO_ENABLED=0 go build -ldflags '-s -w' -o $(BIN)/natron ./cmd/natron
	@for name in $(COMMANDS); do ln -sf natron $(BIN)/$$name; done

test:
	@[ "$$(id -u)" = 0 ] || echo "The tests that need root are skipped; go test -v names them."
	go test -timeout 20m ./...

lint:
	go vet ./...
	$(GOLANGCI_LINT) run

# Set SALT_BIN to a folder of Salt's commands to get ratios. ONLY picks rows by a regular expression.
bench:
	@disk=$$(mktemp -d /var/tmp/natron.XXXX); chmod 755 $$disk; trap 'rm -rf $$disk' EXIT; \
	KEEP=$$disk NATRON_SITE_DIR=$$disk go test -C integration/bench -timeout 2h -run '^$$' -bench '$(or $(ONLY),.)' -benchtime 1x | grep -v '^Benchmark.*ns/op'

soak:
	NATRON_SOAK=full NATRON_TEST_SANDBOX=off go test ./integration -timeout 1h -run TestSoak -count 1 -v

reference:
	go test ./cmd/internal/cli -run Reference -update
