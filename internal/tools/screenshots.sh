#!/bin/sh
# Draws docs/pictures from the real dashboard, in a private tmux server.
# Needs tmux, rsvg-convert, and the fonts DejaVu Sans Mono and Noto Sans CJK.
set -eu

work=$(mktemp -d)
private() { env -i HOME="$work" TMPDIR="$work" PATH="$PATH" LANG=C.UTF-8 TERM=xterm-256color tmux -u -f /dev/null -S "$work/tmux" "$@"; }
trap 'private kill-server; rm -rf "$work" 2>/dev/null || true' EXIT
go build -o "$work" ./internal/tools/svg ./internal/tools/gif

# shows SESSION TEXT waits up to ten seconds for a text.
shows() {
	for _ in $(seq 200); do
		private capture-pane -p -t "$1" | grep -qF -- "$2" && return
		sleep 0.05
	done
	echo "$1 never showed $2" >&2
	exit 1
}

# start NAME COLUMNS LINES SCENES opens the demo that the functions below work on.
start() {
	name=$1 columns=$2
	private new-session -d -s "$1" -x "$2" -y "$3" "$PWD/muster" demo --scenes "$4"
	shows "$1" "i detail"
	sleep 1 # git looks at each card after the first frame.
}

press() { private send-keys -t "$name" "$@"; }
capture() { private capture-pane -p -e -t "$name"; }

# still [-light] draws the screen, and quits the demo.
still() {
	capture | "$work/svg" -columns "$columns" "$@" | rsvg-convert --zoom 2 >"docs/pictures/$name.png"
	press C-c
}

# film FRAMES CAPTION takes a frame every half second.
frame=100
film() {
	for _ in $(seq "$1"); do
		sleep 0.5
		frame=$((frame + 1))
		{ capture && printf '\n\033[0;1;35m %s\n' "$2"; } >"$work/$frame.frame"
	done
}

# The server would exit between two demos.
private start-server \; set-option -s exit-empty off

start running 40 24 review,billing
still
start finished 40 9 research
still
start overview 120 45 review,billing,export
still
start narrow 24 14 long
still
start plain 40 15 billing,leak
still -light
start delegated 40 19 export
still

start detail 40 23 review
press j j i
shows detail Timeline
still

start answer 40 11 billing
press a
shows answer "y allow once"
sleep 1 # The choices are dim at first.
still

start demo 44 36 review,export
film 6 "Who works, and who needs you"
press n
for word in "Add " "currency " "rates"; do
	press -l "$word"
	film 2 "n starts an agent in a new worktree"
done
press Enter
film 7 "n starts an agent in a new worktree"
shows demo "Allow: go test"
press Tab
film 3 "tab finds who needs you"
press a
shows demo "y allow once"
film 5 "a shows the request, and y allows it"
press y
film 5 "It goes on, and finishes"
shows demo "The tests pass"
press c
film 5 "c checks the work"
shows demo ready
press L
film 7 "L shows what landing will do"
press Enter
film 7 "It is on main"
press C-c

for text in "$work"/*.frame; do
	"$work/svg" -columns "$columns" <"$text" | rsvg-convert --zoom 1.5 >"$text.png"
done
"$work/gif" "$work"/*.frame.png >docs/pictures/demo.gif
