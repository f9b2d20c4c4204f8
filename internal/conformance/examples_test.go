package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda"
)

// programs are the examples that read no file, with the arguments of `go run` and what
// each must print. They have no test binaries, which would be linked in every configuration.
var programs = []struct {
	name, args string
	race       bool // for those whose kernels could race
	fails      bool
	want       string
}{
	{name: "saxpy", race: true, want: `y ends with 599995`},
	{name: "graph", race: true, want: `^digraph`},
	{name: "letters", race: true, want: `from a to z: \[5000 5000 5000 5000 15000 `},
	{name: "race", race: true, want: `with the barrier: \[4 3 2 1\]`},
	{name: "shuffle", race: true, want: `the sum is 4999950000`},
	{name: "matmul", race: true, want: `the product starts with`},
	{name: "nbody", race: true, want: `body 0 is at`},
	{name: "saxpy", args: "-gpu", want: `y ends with 599995`},
	{name: "letters", args: "-gpu", want: `from a to z: \[5000 5000 5000 5000 15000 `},
	{name: "shuffle", args: "-gpu", want: `the sum is 4999950000`},
	{name: "matmul", args: "-gpu", want: `the product starts with`},
	{name: "nbody", args: "-gpu", want: `body 0 is at`},
	{name: "query", args: "-policy gpu", want: `The serial version agrees`},
	{name: "bfs", args: "-policy gpu", want: `The serial version agrees`},
	{name: "blur", args: "-policy gpu", want: `The serial version agrees`},
	{name: "similar", args: "-n 3000 -queries 130 -width 16", want: `The serial version agrees`},
	{name: "gpu", want: `every sum matches`},
	{name: "fastgonum", args: "-n 40", want: `the same product`},
	{name: "fastgonum", args: "-n 0", fails: true, want: `must be positive`},
	{name: "curvefit", want: `level  12.010 ± 0.014 .*\ntrend   0.247 ± 0.002 .*\nsine   -2.999 ± 0.010 .*\ncosine  8.021 ± 0.010 `},
	// At the source's last trough the load keeps the peak less the diode's drop. The 1200 steps take more than one solve each.
	{name: "circuit", want: `115 ms  source -5.00 V  load (3\.[1-9]|4\.[0-2])\d V\n.*\n(1[3-9]|[2-9]\d)\d\d refactorizations`},
}

func TestEveryExampleIsTested(t *testing.T) {
	listed := map[string]bool{}
	for _, p := range programs {
		listed[p.name] = true
	}
	mains, err := filepath.Glob("../../examples/*/main.go")
	require.NoError(t, err)
	require.NotEmpty(t, mains)
	for _, main := range mains {
		if dir := filepath.Dir(main); !listed[filepath.Base(dir)] {
			require.FileExists(t, filepath.Join(dir, "main_test.go"))
		}
	}
}

func TestExamplePrograms(t *testing.T) {
	if os.Getenv("GODPP_BUILDS") == "" {
		t.Skip("builds and runs each program: set GODPP_BUILDS=1")
	}
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			args := append([]string{"run", "-race=" + strconv.FormatBool(p.race), "../../examples/" + p.name}, strings.Fields(p.args)...)
			out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
			if strings.Contains(string(out), cuda.ErrNoGPU.Error()) {
				t.Skip(string(out))
			}
			require.Equal(t, p.fails, err != nil, "%v: %s", err, out)
			require.Regexp(t, p.want, string(out))
		})
	}
}
