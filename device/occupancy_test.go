package device_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

func TestOccupancy(t *testing.T) {
	d := open(t, device.Config{SMs: 4, SharedMemoryPerBlock: 48 << 10})
	for block, want := range map[[2]int]device.Occupancy{
		{256, 0}:        {BlocksPerSM: 8, WarpsPerSM: 64, Fraction: 1, ResidentBlocks: 32, LimitedBy: "threads"},
		{737, 0}:        {BlocksPerSM: 2, WarpsPerSM: 48, Fraction: 0.75, ResidentBlocks: 8, LimitedBy: "threads"},
		{1, 0}:          {BlocksPerSM: 32, WarpsPerSM: 32, Fraction: 0.5, ResidentBlocks: 128, LimitedBy: "blocks"},
		{256, 20 << 10}: {BlocksPerSM: 2, WarpsPerSM: 16, Fraction: 0.25, ResidentBlocks: 8, LimitedBy: "shared memory"},
	} {
		got, err := d.Occupancy(block[0], block[1])
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	_, err := d.Occupancy(0, 0)
	requireInvalid(t, err, "threads is 0")
	_, err = d.Occupancy(1, 49<<10)
	requireInvalid(t, err, "sharedBytes is 50176")
}
