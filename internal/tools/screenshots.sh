#!/bin/sh
# Draws docs/pictures from the real dashboard, in a private tmux server.
# Needs tmux, rsvg-convert, and the fonts DejaVu Sans Mono and Noto Sans CJK.
set -eu

work=$(mktemp -d)
private() { env -i HOME="$work" TMPDIR="$work" PATH="$PATH" LANG=C.UTF-8 TERM=xterm-256color tmux -u -f /dev/null -S "$work/tmux" "$@"; }
trap 'private kill-server; rm -rf "$work" 2>/dev/null || true' EXIT
go build -o "$work/svg" ./internal/tools/svg

# shows SESSION TEXT waits up to ten seconds for a text.
shows() {
	for _ in $(seq 200); do
		private capture-pane -p -t "$1" | grep -qF "$2" && return
		sleep 0.05
	done
	echo "$1 never showed $2" >&2
	exit 1
}

# picture NAME COLUMNS LINES SCENES [-light]
picture() {
	private new-session -d -s "$1" -x "$2" -y "$3" "$PWD/muster" demo --scenes "$4"
	shows "$1" "i detail"
	private capture-pane -p -e -t "$1" | "$work/svg" -columns "$2" ${5:-} | rsvg-convert --zoom 2 >"docs/pictures/$1.png"
}

picture running 40 25 review,billing
picture finished 40 8 research
picture overview 120 31 review,billing,export
picture narrow 24 17 long
picture plain 40 14 billing,leak -light
picture delegated 40 18 export
