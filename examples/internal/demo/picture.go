package demo

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"os"
)

// maxPixels keeps a picture, and the examples' tables, within about 1 GiB.
const maxPixels = 1 << 24

// ReadPicture reads a PNG file. With no name it draws some overlapping ripples.
func ReadPicture(file string) (*image.RGBA, error) {
	if file == "" {
		return ripples(640, 400), nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if size, err := png.DecodeConfig(bytes.NewReader(data)); err == nil && size.Width > maxPixels/size.Height {
		return nil, fmt.Errorf("%s is %d by %d, past the limit of %d pixels", file, size.Width, size.Height, maxPixels)
	}
	decoded, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	picture := image.NewRGBA(decoded.Bounds())
	draw.Draw(picture, picture.Rect, decoded, image.Point{}, draw.Src)
	return picture, nil
}

func ripples(width, height int) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			wave := func(cx, cy, length float64) uint8 {
				return uint8(127.5 + 127*math.Cos(math.Hypot(float64(x)-cx, float64(y)-cy)/length))
			}
			picture.SetRGBA(x, y, color.RGBA{wave(180, 150, 17), wave(450, 260, 23), uint8(x / 40 % 2 * 255), 255})
		}
	}
	return picture
}

// WritePicture writes a PNG to the named file, which must not exist, or with
// no name to a new temporary file. It returns the name.
func WritePicture(file string, picture image.Image) (name string, err error) {
	var f *os.File
	if file == "" {
		f, err = os.CreateTemp("", "godpp-*.png")
	} else {
		f, err = os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	}
	if err != nil {
		return "", err
	}
	return f.Name(), errors.Join(png.Encode(f, picture), f.Close())
}
