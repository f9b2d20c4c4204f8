// Command blur box-blurs a PNG. With a summed-area table each pixel takes four
// look-ups, however large the box.
package main

import (
	"flag"
	"fmt"
	"image"
	"slices"

	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/vector"
)

func main() {
	radius, out := flag.Int("radius", 8, "pixels from the middle of the box to its edge"), flag.String("o", "", "a new file to write (default: a temporary one)")
	demo.Main("blur [flags] [picture.png]", func(p policy.Policy, file string) (string, error) { return run(p, file, *out, *radius) })
}

func run(p policy.Policy, file, out string, radius int) (string, error) {
	if radius < 0 || radius > 1<<24 {
		return "", fmt.Errorf("-radius is %d, outside 0 to %d", radius, 1<<24)
	}
	src, err := demo.ReadPicture(file)
	if err != nil {
		return "", err
	}
	blurred := blur(p, src, radius)
	if out, err = demo.WritePicture(out, blurred); err != nil {
		return "", err
	}
	return demo.Checked(slices.Equal(blurred.Pix, blurSerially(src, radius)), "Wrote %s.", out)
}

func boxAt(x, y, radius int, within image.Rectangle) image.Rectangle {
	return image.Rect(x-radius, y-radius, x+radius+1, y+radius+1).Intersect(within)
}

func blur(p policy.Policy, src *image.RGBA, radius int) *image.RGBA {
	dst, width := image.NewRGBA(src.Rect), src.Rect.Dx()
	table := make([]uint32, len(src.Pix)/4)
	upTo := func(x, y int) uint32 { // the sum above and to the left of a corner
		if x == 0 || y == 0 {
			return 0
		}
		return table[(y-1)*width+x-1]
	}
	for channel := range 4 {
		demo.Check(vector.Tabulate(p, table, func(i int) uint32 { return uint32(src.Pix[4*i+channel]) }))
		demo.Check(scan.SummedArea(p, table, table, width))
		demo.Check(vector.ForEach(p, len(table), func(i int) {
			b := boxAt(i%width, i/width, radius, src.Rect)
			sum := upTo(b.Max.X, b.Max.Y) - upTo(b.Min.X, b.Max.Y) - upTo(b.Max.X, b.Min.Y) + upTo(b.Min.X, b.Min.Y)
			dst.Pix[4*i+channel] = uint8(sum / uint32(b.Dx()*b.Dy()))
		}))
	}
	return dst
}

// blurSerially sums each box along its rows, then down.
func blurSerially(src *image.RGBA, radius int) []uint8 {
	width, across, out := src.Rect.Dx(), make([]uint32, len(src.Pix)), make([]uint8, len(src.Pix))
	for i := range across {
		b := boxAt(i/4%width, i/4/width, radius, src.Rect)
		for x := b.Min.X; x < b.Max.X; x++ {
			across[i] += uint32(src.Pix[src.PixOffset(x, i/4/width)+i%4])
		}
	}
	for i := range out {
		b, sum := boxAt(i/4%width, i/4/width, radius, src.Rect), uint32(0)
		for y := b.Min.Y; y < b.Max.Y; y++ {
			sum += across[src.PixOffset(i/4%width, y)+i%4]
		}
		out[i] = uint8(sum / uint32(b.Dx()*b.Dy()))
	}
	return out
}
