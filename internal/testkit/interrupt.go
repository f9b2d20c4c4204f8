package testkit

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/policy"
)

// Interrupt cancels a call, and makes it panic, at each of its looks at the context,
// or at about most of them, evenly spread. The call must end that way, return its
// loans, and give the same result as before when it is next left alone.
func Interrupt(t *testing.T, most int64, call func(policy.Policy) ([]float64, error)) {
	t.Helper()
	var scratch policy.Scratch
	var left atomic.Int64
	serial := policy.Seq.WithScratch(&scratch)
	want, err := call(serial)
	require.NoError(t, err)
	left.Store(math.MaxInt64)
	require.NoError(t, ErrorOf(call(serial.WithContext(Countdown(t.Context(), &left)))))
	looks, held := math.MaxInt64-left.Load(), scratch.Bytes()
	require.Positive(t, looks)

	for cause, countdown := range map[error]func(context.Context, *atomic.Int64) context.Context{
		context.Canceled: Countdown, ErrInjected: PanicCountdown,
	} {
		at := func(look int64) context.Context {
			left := new(atomic.Int64) // its own, since a worker that starts late may look after its call has ended
			left.Store(look)
			return countdown(t.Context(), left)
		}
		for look := int64(0); look < looks; look += (looks + most - 1) / most {
			require.ErrorIs(t, ErrorOf(recovered(serial.WithContext(at(look)), call)), cause, "at look %d of %d", look, looks)
			require.GreaterOrEqual(t, scratch.Bytes(), held, "%v at look %d keeps a loan", cause, look)

			// Workers look a different number of times, so this call may finish.
			if got, err := recovered(policy.Par.WithWorkers(3).WithContext(at(look)), call); err != nil {
				require.ErrorIs(t, err, cause, "at look %d, in parallel", look)
			} else {
				Same(t, want, got)
			}
		}
		Yields(t, want)(call(serial))
	}
}

// recovered returns an injected panic as the call's error.
func recovered(p policy.Policy, call func(policy.Policy) ([]float64, error)) (result []float64, err error) {
	defer func() {
		value := recover()
		cause := value
		if wrapped, ok := value.(*policy.PanicError); ok {
			cause = wrapped.Value
		}
		if failure, _ := cause.(error); errors.Is(failure, ErrInjected) {
			err = ErrInjected
		} else if value != nil {
			panic(value)
		}
	}()
	return call(p)
}

// CancelledBehind makes a call that is already cancelled, on a stream where write is still
// to run. If the call touches what write does, the race detector reports it.
func CancelledBehind(t *testing.T, s *device.Stream, write func(policy.Policy) error, call func(policy.Policy) error) {
	t.Helper()
	require.NoError(t, policy.Enqueue(s, func(p policy.Policy) error {
		time.Sleep(time.Millisecond) // a gate would order the write after the call, and hide the race
		return write(p)
	}))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, call(policy.On(s).WithContext(ctx)), context.Canceled)
	require.NoError(t, s.Synchronize())
}
