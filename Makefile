COMMANDS := salt salt-api salt-call salt-cp salt-key salt-master salt-minion salt-proxy salt-run salt-ssh
GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build test lint

build:
	CGO_ENABLED=0 go build -ldflags '-s -w' -o bin/natron ./cmd/natron
	@for name in $(COMMANDS); do ln -sf natron bin/$$name; done

test:
	go test ./...

lint:
	go vet ./...
	$(GOLANGCI_LINT) run
