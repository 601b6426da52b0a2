PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
AGENTS ?= claude codex opencode1 opencode2 pi gemini
RUN ?= .
FUZZTIME ?= 2m

GOLANGCI := .tools/golangci-lint-v2.15.0
GORELEASER := .tools/goreleaser-v2.17.0
SHARE := $(DESTDIR)$(PREFIX)/share

.PHONY: muster manuals install dist test test-tmux golden lint agents e2e bench fuzz screenshots

muster:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o $@ .

manuals:
	rm -rf .build && go run ./internal/tools/man .build

install: muster manuals
	install -d '$(DESTDIR)$(PREFIX)/bin' '$(SHARE)/man/man1' \
		'$(SHARE)/bash-completion/completions' '$(SHARE)/zsh/site-functions' '$(SHARE)/fish/vendor_completions.d'
	install -m 755 muster '$(DESTDIR)$(PREFIX)/bin/muster'
	install -m 644 .build/man/*.1 '$(SHARE)/man/man1'
	install -m 644 .build/completions/muster.bash '$(SHARE)/bash-completion/completions/muster'
	install -m 644 .build/completions/_muster '$(SHARE)/zsh/site-functions'
	install -m 644 .build/completions/muster.fish '$(SHARE)/fish/vendor_completions.d'

# Writes archives, packages and checksums to dist/, and publishes nothing. Off a tag, the version is a snapshot's.
dist: $(GORELEASER)
	COMMIT=$(shell git rev-parse --short HEAD) $(GORELEASER) release --clean $(if $(shell git tag --points-at HEAD),--skip=publish,--snapshot)

# TESTFLAGS=-race adds the race detector, which needs a C compiler.
# Tests mostly wait for other processes, so more packages run at once than there are cores.
# TESTFLAGS='-tags portable' has Linux see and end processes as macOS must.
test:
	go test -p 4 $(TESTFLAGS) ./...

# TMUX_DIRS names folders that each hold a tmux. Without it, micromamba installs the oldest supported and the newest.
TMUX_DIRS ?= .tools/tmux-oldest/bin .tools/tmux-newest/bin
test-tmux: $(TMUX_DIRS:%=%/tmux)
	for dir in $(abspath $(TMUX_DIRS)); do \
		$$dir/tmux -V && PATH="$$dir:$$PATH" go test -count=1 ./test/panes ./internal/tmux || exit; \
	done

.tools/tmux-%/bin/tmux:
	micromamba create -qy -p '$(CURDIR)/.tools/tmux-$*' --override-channels -c conda-forge $(if $(filter oldest,$*),tmux=3.2a,tmux)

golden:
	go test ./view -run TestScreens -update

lint: $(GOLANGCI)
	go vet -tags bench,e2e,public ./...
	GOOS=darwin go vet ./...
	$(GOLANGCI) run

e2e: muster agents
	MUSTER_BIN=$(CURDIR)/muster go test -tags e2e -count=1 -timeout 90m -v -run '$(RUN)' ./test/e2e

agents:
	test/e2e/agents.sh $(AGENTS)

# Prints each performance target with its measurement, and fails if one is missed. Linux only.
bench: muster
	CGO_ENABLED=0 go build -trimpath -o .tools/empty ./internal/tools/empty
	@MUSTER_BIN=$(CURDIR)/muster EMPTY_BIN=$(CURDIR)/.tools/empty \
		go test -tags bench -run '^$$' -bench '$(RUN)' -benchtime 1x -timeout 30m ./test/bench > .tools/bench.log; \
		status=$$?; grep -o -E '\| .*|.*\.go:.*' .tools/bench.log; exit $$status

# Runs every fuzz target, or those that RUN matches. Go tries nothing new while it shrinks an input, so that is kept short.
fuzz:
	@for found in $$(grep -r -o --include='*_test.go' '^func Fuzz[A-Za-z]*' * | sed 's,/[^/]*:func ,:,' | grep -E '$(RUN)'); do \
		echo "$$found (a first build for fuzzing can take minutes)"; \
		go test ./$${found%:*} -run '^$$' -fuzz "^$${found#*:}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x || exit; \
	done

screenshots: muster
	internal/tools/screenshots.sh

$(GOLANGCI):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(lastword $(subst -, ,$@))
	mv .tools/golangci-lint $@

$(GORELEASER):
	GOBIN=$(CURDIR)/.tools go install github.com/goreleaser/goreleaser/v2@$(lastword $(subst -, ,$@))
	mv .tools/goreleaser $@
