#!/bin/sh
# Installs the pinned agents that the end-to-end tests run, each into
# .agents/NAME beside this script. Their commands land in node_modules/.bin.
set -eu

usage() {
	echo "usage: $0 NAME...   (claude, codex, opencode1, opencode2)" >&2
	exit 2
}

[ $# -gt 0 ] || usage
root=$(cd "$(dirname "$0")" && pwd)/.agents

for name; do
	case $name in
	claude) package=@anthropic-ai/claude-code@2.1.358 ;;
	codex) package=@openai/codex@0.177.4 ;;
	opencode1) package=opencode-ai@1.19.5 ;;
	opencode2) package=@opencode/cli@2.2.5 ;;
	*) usage ;;
	esac
	dir=$root/$name
	if [ -f "$dir/installed" ] && [ "$(cat "$dir/installed")" = "$package" ]; then
		continue
	fi
	rm -rf "$dir"
	mkdir -p "$dir"
	npm install --prefix "$dir" --no-audit --no-fund --loglevel=error "$package"
	# Written last, so that an interrupted install is done again.
	echo "$package" >"$dir/installed"
done
