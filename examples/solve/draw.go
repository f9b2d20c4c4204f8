package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

// Each pattern fits in a square of this many pixels.
const side, margin = 600, 12

const (
	page = iota
	empty
	ink
)

var palette = color.Palette{page: color.Gray{Y: 0xd8}, empty: color.White, ink: color.RGBA{R: 0x14, G: 0x3c, B: 0x8c, A: 0xff}}

// draw writes a picture with A's pattern on the left, and its factors' on the right.
func draw(p policy.Policy, file string, a matrix, method sparse.Method) error {
	parts, err := factors(p, a, method)
	if err != nil {
		return err
	}
	picture := image.NewPaletted(image.Rect(0, 0, 2*side+3*margin, side+2*margin), palette)
	spy(picture, margin, a)
	spy(picture, side+2*margin, parts...)
	var data bytes.Buffer
	if err := png.Encode(&data, picture); err != nil {
		return err
	}
	return os.WriteFile(file, data.Bytes(), 0o666)
}

// factors factors a again, because the one-call solver keeps nothing.
func factors(p policy.Policy, a matrix, method sparse.Method) ([]matrix, error) {
	switch method {
	case sparse.MethodCholesky:
		f, err := sparse.Cholesky(p, a)
		if err != nil {
			return nil, err
		}
		return []matrix{f.L()}, nil
	case sparse.MethodLDL:
		f, err := sparse.LDL(p, a)
		if err != nil {
			return nil, err
		}
		if parts := f.Parts(); parts.L != nil {
			return []matrix{parts.L, parts.D}, nil
		}
	case sparse.MethodLU:
		f, err := sparse.LU(p, a)
		if err != nil {
			return nil, err
		}
		parts := f.Parts()
		return []matrix{parts.L, parts.U, parts.F}, nil
	}
	f, err := sparse.QR(p, a)
	if err != nil {
		return nil, err
	}
	return []matrix{f.R()}, nil
}

// spy draws matrices of one shape on top of each other.
func spy(picture *image.Paletted, left int, layers ...matrix) {
	rows, cols := layers[0].Dims()
	pixel := func(index int) int { return int(int64(index) * side / int64(max(rows, cols, 1))) }
	paint := func(top, bottom, from, to int, shade uint8) {
		for y := pixel(top); y < max(pixel(bottom), pixel(top)+1); y++ {
			for x := pixel(from); x < max(pixel(to), pixel(from)+1); x++ {
				picture.SetColorIndex(left+x, margin+y, shade)
			}
		}
	}
	paint(0, rows, 0, cols, empty)
	for _, a := range layers {
		for i := range rows {
			for j := range a.Row(i) {
				paint(i, i+1, j, j+1, ink)
			}
		}
	}
}
