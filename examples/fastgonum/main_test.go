package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	require.NoError(t, run(40))
	require.ErrorContains(t, run(0), "must be positive")
}
