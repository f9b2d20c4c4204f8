//go:build gpu

package gputest

import (
	"errors"
	"os"
	"sync"
	"testing"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/policy"
)

// Thorough asks for the slow tests too, as the build tag gpu does.
const Thorough = true

var shared = sync.OnceValues(func() (*cuda.GPU, error) { return cuda.Open(0) })

// Policy returns that of the first card. Without one it is that of a stand-in, unless GODPP_GPU is set.
func Policy(t testing.TB) policy.Policy {
	g, err := shared()
	if errors.Is(err, cuda.ErrNoGPU) && os.Getenv("GODPP_GPU") == "" {
		_, p := New(t)
		return p
	}
	if err != nil {
		t.Fatal(err)
	}
	return policy.On(g)
}
