package lapack

import "testing"

// TakeEverySize leaves nothing to gonum for being small, until the test ends.
func TakeEverySize(t *testing.T) {
	t.Cleanup(func() { everySize = false })
	everySize = true
}
