GOLANGCI := .tools/golangci-lint-v2.15.0
AGENTS ?= claude codex opencode1 opencode2
RUN ?= .

.PHONY: muster test golden lint e2e

muster:
	CGO_ENABLED=0 go build -trimpath -o $@ .

# TESTFLAGS=-race adds the race detector, which needs a C compiler.
test:
	go test $(TESTFLAGS) ./...

golden:
	go test ./view -run TestScreens -update

lint: $(GOLANGCI)
	go vet -tags e2e,public ./...
	$(GOLANGCI) run

$(GOLANGCI):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(subst .tools/golangci-lint-,,$@)
	mv .tools/golangci-lint $@

e2e: muster
	e2e/agents.sh $(AGENTS)
	MUSTER_BIN=$(CURDIR)/muster go test -tags e2e -count=1 -timeout 30m -v -run '$(RUN)' ./e2e
