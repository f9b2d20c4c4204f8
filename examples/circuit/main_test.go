package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
)

func TestRectifies(t *testing.T) {
	var in, out float64
	c, err := simulate(policy.Par, 20, 4, func(_, source, load float64) {
		if source < -amplitude/2 {
			in, out = source, load
		}
	})
	require.NoError(t, err)
	require.InDelta(t, -amplitude, in, 1e-9)
	require.InDelta(t, 3.7, out, 0.6, "the load stays near the peak less the diode's drop, even at the source's trough")
	require.Greater(t, c.solves, 4*stepsPerCycle)
}
