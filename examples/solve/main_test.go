package main

import (
	"bytes"
	"errors"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/godpp/godpp/examples/internal/demotest"
	"github.com/godpp/godpp/solver"
)

func saved(t *testing.T, body string) string {
	return demotest.File(t, "%%MatrixMarket matrix array real general\n"+body)
}

func TestRun(t *testing.T) {
	for method, file := range map[string]string{"Cholesky": "", "LU": saved(t, "2 2\n1\n2\n3\n4\n"), "QR": saved(t, "2 1\n1\n2\n")} {
		var out, progress strings.Builder
		s := settings{file: file, grid: 10, picture: filepath.Join(t.TempDir(), "a.png")}
		demotest.Succeeds(t, run(t.Context(), &out, &progress, s))
		want := regexp.MustCompile(`method +` + method + `.*\nfill.*\ntime.*\nbackward error +(0.0e\+00|\d\.\de-1[6-9]).*\ncondition`)
		if !want.MatchString(out.String()) || !strings.Contains(progress.String(), "factor 100%") {
			t.Errorf("for %s the report is %q and the progress %q", method, &out, &progress)
		}

		data, err := os.ReadFile(s.picture)
		demotest.Succeeds(t, err)
		picture, err := png.Decode(bytes.NewReader(data))
		demotest.Succeeds(t, err)
		for _, left := range []int{margin, side + 2*margin} {
			if picture.At(left, margin) != palette[ink] {
				t.Errorf("for %s the first diagonal entry is not drawn", method)
			}
		}
	}
}

func TestBadFiles(t *testing.T) {
	if err := run(t.Context(), io.Discard, io.Discard, settings{file: saved(t, "2 2\n1\n2\n2\n4\n")}); !errors.Is(err, solver.ErrSingular) {
		t.Errorf("a singular matrix gives %v", err)
	}
	demotest.Fails(t, run(t.Context(), io.Discard, io.Discard, settings{file: saved(t, "2 2\n1\nx\n")}), "line 4")
}
