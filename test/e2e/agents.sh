#!/bin/sh
# Installs the pinned agents that the end-to-end tests run, each into
# .agents/NAME beside this script. Their commands land in node_modules/.bin.
set -eu

usage() {
	echo "usage: $0 NAME...   (claude, codex, opencode1, opencode2, pi, gemini)" >&2
	exit 2
}

[ $# -gt 0 ] || usage
root=$(cd "$(dirname "$0")" && pwd)/.agents

# Pi needs Node.js 22.19. Where the machine's is older, conda-forge's goes into .agents/node, which the tests put on PATH.
need_recent_node() {
	PATH=$root/node/bin:$PATH
	node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 100 + Number(minor) < 2219 ? 1 : 0)' && return
	if ! command -v micromamba >/dev/null; then
		echo "$0: pi needs Node.js 22.19 or later, or micromamba to install it" >&2
		exit 1
	fi
	micromamba create -qy -p "$root/node" --override-channels -c conda-forge 'nodejs>=22.19'
}

for name; do
	case $name in
	claude) package=@anthropic-ai/claude-code@2.1.358 ;;
	codex) package=@openai/codex@0.177.4 ;;
	opencode1) package=opencode-ai@1.19.5 ;;
	opencode2) package=@opencode/cli@2.2.5 ;;
	pi)
		package='@earendil-works/pi-coding-agent@1.11.0 pi-subagents@0.88.1'
		need_recent_node
		;;
	gemini) package=@google/gemini-cli@0.72.0 ;;
	*) usage ;;
	esac
	dir=$root/$name
	if [ -f "$dir/installed" ] && [ "$(cat "$dir/installed")" = "$package" ]; then
		continue
	fi
	rm -rf "$dir"
	mkdir -p "$dir"
	# shellcheck disable=SC2086 # One agent can take several packages.
	npm install --prefix "$dir" --no-audit --no-fund --loglevel=error $package
	# Written last, so that an interrupted install is done again.
	echo "$package" >"$dir/installed"
done
