package native

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	if os.Getenv("ACT_AS_HARNESS") == "" {
		os.Exit(m.Run())
	}
	array, err := unix.Mmap(3, 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		log.Fatal(err)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println(1234) {
		if array[0]++; array[0] == 0 {
			log.Fatal("the byte overflowed in ", os.Args[1:])
		}
	}
}

func TestAHarnessSharesMemoryIsStoppedBetweenPassesAndSaysWhyItFailed(t *testing.T) {
	arena, err := NewArena()
	require.NoError(t, err)
	defer func() { assert.NoError(t, arena.Close()) }()
	array := Shared[byte](arena, 1)
	array[0] = 253
	h := &Harness{path: os.Args[0], environment: []string{"ACT_AS_HARNESS=1"}}
	runner, err := h.Start(Task{Name: "count", N: 5, Inputs: 4, LeadIn: 3, Calls: 2, Arrays: arena})
	require.NoError(t, err)
	defer runner.Close()

	for _, want := range []byte{254, 255} {
		elapsed, err := runner.Pass()
		require.NoError(t, err)
		assert.Equal(t, 1234*time.Nanosecond, elapsed)
		assert.Equal(t, want, array[0])
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", runner.(*process).cmd.Process.Pid))
		require.NoError(t, err)
		assert.Contains(t, string(status), "T (stopped)")
	}
	_, err = runner.Pass()
	assert.ErrorContains(t, err, "the byte overflowed in [count 5 4 3 2 0:1]")
}

func TestAPeerWithoutItsHeadersIsNamedOnce(t *testing.T) {
	if _, err := exec.LookPath("g++"); err != nil {
		t.Skip("there is no g++")
	}
	var said strings.Builder
	tools := Toolchain{Compiler: "g++", Cache: t.TempDir(), Log: &said}
	hidden := *IPS4o
	hidden.flags = []string{"-nostdinc"}
	for range 2 {
		assert.Contains(t, tools.Harness(&hidden).Missing, "ips4o.hpp")
	}
	assert.Equal(t, 1, strings.Count(said.String(), "IPS4o is missing"))
	assert.Contains(t, said.String(), "apt install g++ libips4o-dev")
	assert.Contains(t, tools.Versions()["IPS4o"], "missing")
}

func TestSettingsThatHoldPeersBackAreDropped(t *testing.T) {
	t.Setenv("OPENBLAS_CORETYPE", "Haswell")
	t.Setenv("OMP_NUM_THREADS", "1")
	t.Setenv("UNRELATED", "kept")
	assert.Contains(t, environment(), "UNRELATED=kept")
	assert.NotContains(t, environment(), "OPENBLAS_CORETYPE=Haswell")
	assert.NotContains(t, environment(), "OMP_NUM_THREADS=1")
}
