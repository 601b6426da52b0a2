// Command svg turns the output of `tmux capture-pane -p -e` into a picture.
package main

import (
	"flag"
	"fmt"
	"html"
	"io"
	"log"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	cellWidth, cellHeight = 9, 19
	margin                = 10
)

// palette is a background, a foreground and the terminal's first eight colours.
type palette struct {
	back, fore string
	colours    [8]string
}

type pen struct {
	colour      string
	bold, faint bool
}

func main() {
	light := flag.Bool("light", false, "draw on a light background")
	columns := flag.Int("columns", 40, "the pane's width")
	flag.Parse()
	p := palette{"#16181d", "#d8dee9", [8]string{"#3b4252", "#f07178", "#8fd18a", "#e9c46a", "#82aaff", "#d699f0", "#6fd3e0", "#d8dee9"}}
	if *light {
		p = palette{"#fdfdfb", "#24292f", [8]string{"#24292f", "#cf222e", "#1a7f37", "#9a6700", "#0969da", "#a03bd0", "#107c8c", "#6e7781"}}
	}
	capture, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	text := strings.TrimSuffix(string(capture), "\n")
	fmt.Printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="DejaVu Sans Mono,monospace" font-size="15">`+"\n",
		*columns*cellWidth+2*margin, (strings.Count(text, "\n")+1)*cellHeight+2*margin)
	fmt.Printf(`<rect width="100%%" height="100%%" rx="8" fill="%s"/>`+"\n", p.back)
	p.draw(text)
	fmt.Println("</svg>")
}

// draw places each character in its own cell, so that no font can shift a column.
func (p palette) draw(text string) {
	parser, ink := ansi.NewParser(), pen{colour: p.fore}
	for x, y := 0, 0; text != ""; {
		piece, width, size, _ := ansi.DecodeSequence(text, ansi.NormalState, parser)
		switch text = text[size:]; {
		case piece == "\n":
			x, y = 0, y+1
		case ansi.HasCsiPrefix(piece):
			ink = p.style(ink, parser.Params())
		case width > 0 && piece != " ":
			fmt.Printf(`<text x="%d" y="%d" %s>%s</text>`+"\n", margin+x*cellWidth, margin+y*cellHeight+14, ink.attributes(), html.EscapeString(piece))
		}
		x += width
	}
}

func (p palette) style(ink pen, params ansi.Params) pen {
	if len(params) == 0 {
		return pen{colour: p.fore}
	}
	for _, param := range params {
		switch code := param.Param(0); {
		case code == 0:
			ink = pen{colour: p.fore}
		case code == 1:
			ink.bold = true
		case code == 2:
			ink.faint = true
		case code == 22:
			ink.bold, ink.faint = false, false
		case code == 39:
			ink.colour = p.fore
		case code >= 30 && code <= 37:
			ink.colour = p.colours[code-30]
		}
	}
	return ink
}

func (ink pen) attributes() string {
	text := `fill="` + ink.colour + `"`
	if ink.bold {
		text += ` font-weight="bold"`
	}
	if ink.faint {
		text += ` opacity="0.58"`
	}
	return text
}
