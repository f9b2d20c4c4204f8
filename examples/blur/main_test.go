package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/examples/internal/demotest"
	"github.com/godpp/godpp/policy"
)

func TestRun(t *testing.T) {
	var out string
	run := func(p policy.Policy, file string) (string, error) {
		out = filepath.Join(t.TempDir(), "out.png")
		return run(p, file, out, 1)
	}
	demotest.OwnInput(t, run)
	demotest.Reports(t, run, demotest.PNG(t, 3, 0, 0, 90), "Wrote")
	blurred, err := demo.ReadPicture(out)
	demotest.Succeeds(t, err)
	if want := []uint8{0, 0, 0, 255, 30, 30, 30, 255, 45, 45, 45, 255}; !slices.Equal(blurred.Pix, want) {
		t.Errorf("the pixels are %v, not %v", blurred.Pix, want)
	}
	if _, err = demo.WritePicture(out, blurred); !errors.Is(err, os.ErrExist) {
		t.Errorf("writing over a file gives %v", err)
	}
	demotest.Refuses(t, run, "this is text", "not a PNG")
}
