package device_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/godpp/godpp/device"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// open returns a device that is closed when the test ends.
func open(t *testing.T, c device.Config) *device.Device {
	t.Helper()
	d, err := device.New(c)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return d
}

func withSMs(t *testing.T, sms int) *device.Device {
	t.Helper()
	return open(t, device.Config{SMs: sms})
}

func line(blocks, threads int) device.Shape {
	return device.Shape{Grid: device.Dim{X: blocks}, Block: device.Dim{X: threads}}
}

func named(name string, blocks, threads int) device.Shape {
	s := line(blocks, threads)
	s.Name = name
	return s
}

// raised returns the *PanicError with which f panics.
func raised(t *testing.T, f func()) (fault *device.PanicError) {
	t.Helper()
	defer func() {
		value := recover()
		require.IsType(t, fault, value)
		fault, _ = value.(*device.PanicError)
	}()
	f()
	return nil
}

// exits reports whether f ends its goroutine without returning.
func exits(f func()) bool {
	returned := make(chan bool)
	go func() {
		reached := false
		defer func() { returned <- reached }()
		f()
		reached = true
	}()
	return !<-returned
}

func requireInvalid(t *testing.T, err error, words string) {
	t.Helper()
	require.ErrorIs(t, err, device.ErrInvalid)
	require.ErrorContains(t, err, words)
}
