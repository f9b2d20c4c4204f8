// Command blur box-blurs a PNG. With a summed-area table each pixel takes four
// look-ups, however large the box.
package main

import (
	"flag"
	"fmt"
	"image"
	"slices"

	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/examples/internal/gpudemo"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/vector"
)

func main() {
	radius, out := flag.Int("radius", 8, "pixels from the middle of the box to its edge"), flag.String("o", "", "a new file to write (default: a temporary one)")
	gpudemo.Main("blur [flags] [picture.png]", func(p policy.Policy, file string) (string, error) { return run(p, file, *out, *radius) })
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
	c := channel{width: src.Rect.Dx(), height: src.Rect.Dy(), radius: radius}
	c.src, c.dst = demo.CopyFor(p, src.Pix), demo.Must(vector.Alloc[uint8](p, len(src.Pix)))
	c.table = demo.Must(vector.Alloc[uint32](p, c.width*c.height))
	for c.index = range 4 {
		demo.Check(vector.Tabulate(p, c.table, c.at))
		demo.Check(scan.SummedArea(p, c.table, c.table, c.width))
		demo.Check(vector.ForEach(p, len(c.table), c.average))
	}
	dst := image.NewRGBA(src.Rect)
	demo.Check(vector.Copy(p, dst.Pix, c.dst))
	demo.Free(p, c.src, c.dst)
	demo.Free(p, c.table)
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
