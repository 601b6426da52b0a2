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
	// baseline is how far below the top of its cell a character stands.
	baseline = 14
	font     = `font-family="DejaVu Sans Mono,monospace" font-size="15"`
)

// palette is a background, a foreground and the terminal's first eight colours.
type palette struct {
	back, fore string
	colours    [8]string
}

func darkPalette() palette {
	return palette{
		back:    "#16181d",
		fore:    "#d8dee9",
		colours: [8]string{"#3b4252", "#f07178", "#8fd18a", "#e9c46a", "#82aaff", "#d699f0", "#6fd3e0", "#d8dee9"},
	}
}

func lightPalette() palette {
	return palette{
		back:    "#fdfdfb",
		fore:    "#24292f",
		colours: [8]string{"#24292f", "#cf222e", "#1a7f37", "#9a6700", "#0969da", "#a03bd0", "#107c8c", "#6e7781"},
	}
}

// pen is the style in which the next character is drawn.
type pen struct {
	colour      string
	bold, faint bool
}

func main() {
	light := flag.Bool("light", false, "draw on a light background")
	columns := flag.Int("columns", 40, "the pane's width")
	flag.Parse()
	p := darkPalette()
	if *light {
		p = lightPalette()
	}
	capture, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	text := strings.TrimSuffix(string(capture), "\n")
	lines := strings.Count(text, "\n") + 1
	width := *columns*cellWidth + 2*margin
	height := lines*cellHeight + 2*margin
	fmt.Printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" %s>`+"\n", width, height, font)
	fmt.Printf(`<rect width="100%%" height="100%%" rx="8" fill="%s"/>`+"\n", p.back)
	p.draw(text)
	fmt.Println("</svg>")
}

// draw places each character in its own cell, so that no font can shift a column.
func (p palette) draw(text string) {
	parser := ansi.NewParser()
	ink := pen{colour: p.fore}
	var column, line int
	for text != "" {
		piece, width, size, _ := ansi.DecodeSequence(text, ansi.NormalState, parser)
		text = text[size:]
		switch {
		case piece == "\n":
			column = 0
			line++
		case ansi.HasCsiPrefix(piece):
			ink = p.style(ink, parser.Params())
		case width > 0 && piece != " ":
			x := margin + column*cellWidth
			y := margin + line*cellHeight + baseline
			fmt.Printf(`<text x="%d" y="%d" %s>%s</text>`+"\n", x, y, ink.attributes(), html.EscapeString(piece))
		}
		column += width
	}
}

// style applies the codes of a Select Graphic Rendition sequence.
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
			ink.bold = false
			ink.faint = false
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
