// Command contours draws the lines of equal brightness in a PNG by marching
// squares. A cell of four pixels yields 0, 1 or 2 segments, so the segments are
// counted first, and then written in place.
package main

import (
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"slices"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

func main() {
	level, out := flag.Float64("level", 127.5, "the brightness to trace, from 0 to 255"), flag.String("o", "", "a new file to write (default: a temporary one)")
	demo.Main("contours [flags] [picture.png]", func(p policy.Policy, file string) (string, error) { return run(p, file, *out, *level) })
}

func run(p policy.Policy, file, out string, level float64) (string, error) {
	if inRange := 0 <= level && level <= 255; !inRange {
		return "", fmt.Errorf("-level is %v, outside 0 to 255", level)
	}
	picture, err := demo.ReadPicture(file)
	if err != nil {
		return "", err
	}
	f := field{picture.Rect.Dx(), make([]float64, len(picture.Pix)/4)}
	demo.Check(vector.Tabulate(p, f.heights, func(i int) float64 {
		return float64(color.GrayModel.Convert(picture.RGBAAt(i%f.width, i/f.width)).(color.Gray).Y) - level
	}))

	cells := (f.width - 1) * (picture.Rect.Dy() - 1)
	segments := demo.Must(compact.Generate(p, nil, cells,
		func(cell int) int { return len(f.trace(make([]segment, 0, 2), cell)) },
		func(cell int, out []segment) { f.trace(out[:0], cell) }))

	var want []segment
	for cell := range cells {
		want = f.trace(want, cell)
	}
	if out, err = demo.WritePicture(out, render(picture, segments)); err != nil {
		return "", err
	}
	return demo.Checked(slices.Equal(segments, want), "Drew %d segments in %s.", len(segments), out)
}

type (
	point   struct{ x, y float64 }
	segment [2]point
)

// A field is the pixels' heights above the level.
type field struct {
	width   int
	heights []float64
}

// trace appends a cell's segments. They join, in pairs, the points where its edges cross the level.
func (f field) trace(out []segment, cell int) []segment {
	x, y := cell%(f.width-1), cell/(f.width-1)
	corners := [5]image.Point{{x, y}, {x + 1, y}, {x + 1, y + 1}, {x, y + 1}, {x, y}}
	crossings := make([]point, 0, 4)
	for i, from := range corners[:4] {
		to := corners[i+1]
		if a, b := f.heights[from.Y*f.width+from.X], f.heights[to.Y*f.width+to.X]; (a > 0) != (b > 0) {
			share := a / (a - b)
			crossings = append(crossings, point{float64(from.X) + share*float64(to.X-from.X), float64(from.Y) + share*float64(to.Y-from.Y)})
		}
	}
	for ; len(crossings) > 0; crossings = crossings[2:] {
		out = append(out, segment(crossings))
	}
	return out
}

// render fades the picture and draws the segments on it in black.
func render(picture *image.RGBA, segments []segment) image.Image {
	draw.Draw(picture, picture.Rect, image.NewUniform(color.NRGBA{255, 255, 255, 160}), image.Point{}, draw.Over)
	for _, s := range segments {
		for _, t := range []float64{0, 0.5, 1} { // a segment is about a pixel long
			picture.Set(int(s[0].x+t*(s[1].x-s[0].x)+0.5), int(s[0].y+t*(s[1].y-s[0].y)+0.5), color.Black)
		}
	}
	return picture
}
