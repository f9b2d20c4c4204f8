// Command modes draws the lowest modes of vibration of a drum, from K·x = λ·M·x.
// The skin is the dark part of a PNG, or by default L-shaped. Each pixel is
// a mass, tied by springs to its four neighbours, and the rim is held still.
package main

import (
	"errors"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

func main() {
	count, out := flag.Int("k", 12, "the number of modes"), flag.String("o", "", "a new file to write (default: a temporary one)")
	demo.Main("modes [flags] [drum.png]", func(p policy.Policy, file string) (string, error) { return run(p, file, *out, *count) })
}

func run(p policy.Policy, file, out string, count int) (string, error) {
	const maxModes, maxPixels = 100, 1 << 25
	if count < 1 || count > maxModes {
		return "", fmt.Errorf("-k is %d, outside 1 to %d", count, maxModes)
	}
	d, err := readDrum(file)
	if err != nil {
		return "", err
	}
	if count = min(count, len(d.nodes)); count*d.size.X*d.size.Y > maxPixels {
		return "", fmt.Errorf("%d modes of this picture would take over %d pixels", count, maxPixels)
	}
	stiffness, mass := d.assemble(p)
	values, shapes, err := sparse.GeneralizedEigenNear(p, stiffness, mass, 0, count, sparse.EigenOptions{})
	if err != nil {
		return "", err
	}
	agrees, pitches := true, make([]float64, count)
	for k, value := range values {
		agrees, pitches[k] = agrees && d.vibrates(value, shapes[k]), math.Sqrt(value/values[0])
	}
	if out, err = demo.WritePicture(out, d.render(shapes)); err != nil {
		return "", err
	}
	return demo.Checked(agrees, "Drew %d modes of %d unknowns in %s.\nTheir frequencies over the lowest: %.3f", count, len(d.nodes), out, pitches)
}

// A drum has an unknown for each pixel of its skin.
type drum struct {
	size    image.Point
	nodes   []image.Point
	unknown map[image.Point]int
}

const nodeMass = 1e-3

var directions = [...]image.Point{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}

func readDrum(file string) (*drum, error) {
	const half = 80
	d := &drum{size: image.Pt(2*half-1, 2*half-1), unknown: map[image.Point]int{}}
	isSkin := func(x, y int) bool { return x < half-1 || y >= half }
	if file != "" {
		picture, err := demo.ReadPicture(file)
		if err != nil {
			return nil, err
		}
		d.size, isSkin = picture.Rect.Size(), func(x, y int) bool {
			pixel := picture.RGBAAt(x, y)
			return pixel.A >= 128 && color.GrayModel.Convert(pixel).(color.Gray).Y < 128
		}
	}
	for y := range d.size.Y {
		for x := range d.size.X {
			if isSkin(x, y) {
				d.unknown[image.Pt(x, y)], d.nodes = len(d.nodes), append(d.nodes, image.Pt(x, y))
			}
		}
	}
	if len(d.nodes) == 0 {
		return nil, errors.New("the picture has no dark pixels")
	}
	return d, nil
}

func (d *drum) assemble(p policy.Policy) (stiffness, mass *sparse.CSR[float64]) {
	var rows, cols, diagonal []int
	var springs []float64
	add := func(i, j int, v float64) { rows, cols, springs = append(rows, i), append(cols, j), append(springs, v) }
	for i, node := range d.nodes {
		diagonal = append(diagonal, i)
		for _, step := range directions {
			add(i, i, 1)
			if j, moves := d.unknown[node.Add(step)]; moves {
				add(i, j, -1)
			}
		}
	}
	n := len(d.nodes)
	return demo.Must(sparse.FromTriplets(p, n, n, rows, cols, springs)),
		demo.Must(sparse.FromTriplets(p, n, n, diagonal, diagonal, slices.Repeat([]float64{nodeMass}, n)))
}

// vibrates reports whether the springs give each mass the force that the mode needs.
func (d *drum) vibrates(value float64, shape []float64) bool {
	slack := 1e-7 * value * nodeMass * amplitude(shape)
	for i, node := range d.nodes {
		force := 4 * shape[i]
		for _, step := range directions {
			if j, moves := d.unknown[node.Add(step)]; moves {
				force -= shape[j]
			}
		}
		if !(math.Abs(force-value*nodeMass*shape[i]) < slack) {
			return false
		}
	}
	return true
}

func amplitude(shape []float64) float64 { return max(slices.Max(shape), -slices.Min(shape)) }

// render draws the modes four to a row, red where the skin is up and blue where it is down.
func (d *drum) render(shapes [][]float64) image.Image {
	const across, gap = 4, 8
	cell := d.size.Add(image.Pt(gap, gap))
	picture := image.NewRGBA(image.Rect(0, 0, min(len(shapes), across)*cell.X+gap, (len(shapes)+across-1)/across*cell.Y+gap))
	draw.Draw(picture, picture.Rect, image.NewUniform(color.Gray{64}), image.Point{}, draw.Src)
	for k, shape := range shapes {
		corner, peak := image.Pt(gap+k%across*cell.X, gap+k/across*cell.Y), amplitude(shape)
		for i, node := range d.nodes {
			up, down := uint8(230*max(shape[i], 0)/peak), uint8(230*max(-shape[i], 0)/peak)
			picture.SetRGBA(corner.X+node.X, corner.Y+node.Y, color.RGBA{255 - down, 255 - up - down, 255 - up, 255})
		}
	}
	return picture
}
