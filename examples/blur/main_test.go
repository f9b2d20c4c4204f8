package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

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
	require.NoError(t, err)
	require.Equal(t, []uint8{0, 0, 0, 255, 30, 30, 30, 255, 45, 45, 45, 255}, blurred.Pix)
	_, err = demo.WritePicture(out, blurred)
	require.ErrorIs(t, err, os.ErrExist)
	demotest.Refuses(t, run, "this is text", "not a PNG")
}
