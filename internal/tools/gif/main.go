// Command gif joins the PNG files that it is given, all of one size, into an animation on standard output.
package main

import (
	"bytes"
	"cmp"
	"flag"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"log"
	"maps"
	"os"
	"slices"
)

// clearIndex is the palette's transparent entry, through which the previous frame shows.
const clearIndex = 0

func main() {
	delay := flag.Int("delay", 50, "how long each frame stands, in hundredths of a second")
	flag.Parse()
	var frames []image.Image
	for _, path := range flag.Args() {
		data, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		frame, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			log.Fatalf("%s: %v", path, err)
		}
		frames = append(frames, frame)
	}
	if err := gif.EncodeAll(os.Stdout, animate(frames, *delay)); err != nil {
		log.Fatal(err)
	}
}

// animate keeps of each frame only the pixels that have changed, which makes the file small.
func animate(frames []image.Image, delay int) *gif.GIF {
	palette := commonColours(frames)
	indexes := map[color.Color]uint8{}
	var animation gif.GIF
	for i, frame := range frames {
		changes := image.NewPaletted(frame.Bounds(), palette)
		for x, y := range pixels(frame) {
			colour := frame.At(x, y)
			if i > 0 && colour == frames[i-1].At(x, y) {
				continue
			}
			if _, known := indexes[colour]; !known {
				indexes[colour] = uint8(palette.Index(colour))
			}
			changes.SetColorIndex(x, y, indexes[colour])
		}
		animation.Image = append(animation.Image, changes)
		animation.Delay = append(animation.Delay, delay)
		animation.Disposal = append(animation.Disposal, gif.DisposalNone)
	}
	return &animation
}

// commonColours returns a palette of the opaque colours that are used most.
func commonColours(frames []image.Image) color.Palette {
	const size = 256
	uses := map[color.NRGBA]int{}
	for _, frame := range frames {
		for x, y := range pixels(frame) {
			if colour, _ := color.NRGBAModel.Convert(frame.At(x, y)).(color.NRGBA); colour.A == 0xff {
				uses[colour]++
			}
		}
	}
	colours := slices.SortedFunc(maps.Keys(uses), func(a, b color.NRGBA) int { return cmp.Compare(uses[b], uses[a]) })
	palette := color.Palette{clearIndex: color.Transparent}
	for _, colour := range colours[:min(len(colours), size-1)] {
		palette = append(palette, colour)
	}
	return palette
}

func pixels(picture image.Image) func(yield func(x, y int) bool) {
	return func(yield func(x, y int) bool) {
		size := picture.Bounds().Size()
		for i := range size.X * size.Y {
			if !yield(i%size.X, i/size.X) {
				return
			}
		}
	}
}
