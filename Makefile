GOLANGCI := .tools/golangci-lint-v2.15.0
AGENTS ?= claude codex opencode1 opencode2
RUN ?= .
FUZZTIME ?= 2m

.PHONY: muster test golden lint e2e bench fuzz

muster:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o $@ .

# TESTFLAGS=-race adds the race detector, which needs a C compiler.
test:
	go test $(TESTFLAGS) ./...

golden:
	go test ./view -run TestScreens -update

lint: $(GOLANGCI)
	go vet -tags bench,e2e,public ./...
	$(GOLANGCI) run

$(GOLANGCI):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(subst .tools/golangci-lint-,,$@)
	mv .tools/golangci-lint $@

e2e: muster
	e2e/agents.sh $(AGENTS)
	MUSTER_BIN=$(CURDIR)/muster go test -tags e2e -count=1 -timeout 30m -v -run '$(RUN)' ./e2e

# Prints each performance target with its measurement, and fails if one is missed. Linux only.
bench: muster
	CGO_ENABLED=0 go build -trimpath -o .tools/empty ./internal/bench/empty
	MUSTER_BIN=$(CURDIR)/muster EMPTY_BIN=$(CURDIR)/.tools/empty \
		go test -tags bench -run '^$$' -bench '$(RUN)' -benchtime 1x -timeout 30m ./internal/bench > .tools/bench.log; \
		status=$$?; grep -o -E '\| .*|.*_test.go.*' .tools/bench.log; exit $$status

fuzz:
	for target in detector:Payloads detector:Meta detector:Stream indexer:Journal indexer:Record indexer:Transcript internal/remote:Parse; do \
		go test ./$${target%:*} -run '^$$' -fuzz "^Fuzz$${target#*:}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5s || exit; \
	done
