// Package demotest runs an example as its user would. Each example has a test
// binary of its own, and testify would double the time that it takes to link,
// so these tests use the standard library alone.
package demotest

import (
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godpp/godpp/policy"
)

// A Run is an example's run function, with its flags filled in.
type Run = func(p policy.Policy, file string) (string, error)

// OwnInput requires the example to agree with its serial version on the input that it makes.
func OwnInput(t *testing.T, run Run) {
	t.Helper()
	if !testing.Short() {
		report, err := run(policy.Par, "")
		Succeeds(t, err)
		contains(t, report, "agrees")
	}
}

// Reports requires a report that contains want, under each policy, for a file with the given content.
func Reports(t *testing.T, run Run, content, want string) {
	t.Helper()
	for _, p := range []policy.Policy{policy.Seq, policy.Par, policy.Device} {
		report, err := run(p, File(t, content))
		Succeeds(t, err)
		contains(t, report, want)
	}
}

// Refuses requires an error that contains want for a file with the given content.
func Refuses(t *testing.T, run Run, content, want string) {
	t.Helper()
	_, err := run(policy.Par, File(t, content))
	Fails(t, err, want)
}

// Succeeds ends the test on an error.
func Succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails requires an error that contains want.
func Fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil {
		t.Fatalf("there is no error, where one should say %q", want)
	}
	contains(t, err.Error(), want)
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q does not contain %q", text, want)
	}
}

// PNG returns the content of a grey picture.
func PNG(t *testing.T, width int, pixels ...uint8) string {
	var encoded strings.Builder
	Succeeds(t, png.Encode(&encoded, &image.Gray{Pix: pixels, Stride: width, Rect: image.Rect(0, 0, width, len(pixels)/width)}))
	return encoded.String()
}

// File returns the name of a new file with the given content.
func File(t *testing.T, content string) string {
	name := filepath.Join(t.TempDir(), "input")
	Succeeds(t, os.WriteFile(name, []byte(content), 0o600))
	return name
}
