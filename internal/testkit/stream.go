package testkit

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

// Stall holds a stream up until the result is called, or the test ends.
func Stall(t *testing.T, s *device.Stream) (resume func()) {
	t.Helper()
	gate := make(chan struct{})
	require.NoError(t, s.Call("gate", func() error {
		<-gate
		return nil
	}))
	resume = sync.OnceFunc(func() { close(gate) })
	t.Cleanup(resume)
	return resume
}
