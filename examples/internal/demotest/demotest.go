// Package demotest runs an example as its user would.
package demotest

import (
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

// A Run is an example's run function, with its flags filled in.
type Run = func(p policy.Policy, file string) (string, error)

// OwnInput requires the example to agree with its serial version on the input that it makes.
func OwnInput(t *testing.T, run Run) {
	testkit.SkipIfShort(t)
	report, err := run(policy.Par, "")
	require.NoError(t, err)
	require.Contains(t, report, "agrees")
}

// Reports requires a report that contains want, under each policy, for a file with the given content.
func Reports(t *testing.T, run Run, content, want string) {
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		report, err := run(p, file(t, content))
		require.NoError(t, err)
		require.Contains(t, report, want)
	})
}

// Refuses requires an error that contains want for a file with the given content.
func Refuses(t *testing.T, run Run, content, want string) {
	_, err := run(policy.Par, file(t, content))
	require.ErrorContains(t, err, want)
}

// PNG returns the content of a grey picture.
func PNG(t *testing.T, width int, pixels ...uint8) string {
	var encoded strings.Builder
	require.NoError(t, png.Encode(&encoded, &image.Gray{Pix: pixels, Stride: width, Rect: image.Rect(0, 0, width, len(pixels)/width)}))
	return encoded.String()
}

func file(t *testing.T, content string) string {
	name := filepath.Join(t.TempDir(), "input")
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	return name
}
