package device

import (
	"github.com/godpp/godpp/device/internal/graph"
	"github.com/godpp/godpp/device/internal/profile"
	"github.com/godpp/godpp/device/internal/simt"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
)

// CopyAsync enqueues a copy of src to dst, which are equally long and do not
// overlap. Both must be left alone until the stream gets past the copy.
func CopyAsync[T any](s *Stream, dst, src []T) error {
	const fn = "device.CopyAsync"
	t, err := copyTask(fn, s.Device(), dst, src)
	return s.enqueue(fn, t, err)
}

// FillAsync enqueues setting every element of dst to v.
func FillAsync[T any](s *Stream, dst []T, v T) error {
	return s.enqueue("device.FillAsync", fillTask(s.Device(), dst, v), nil)
}

// CopyPeer copies between two buffers of one length, on the same device or on
// different ones. The bytes count on dst's device.
func CopyPeer[T any](dst, src *Buffer[T]) error {
	t, err := peerTask("device.CopyPeer", dst, src)
	if err != nil {
		return err
	}
	return raise(t.Run(profile.HostTrack))
}

// CopyPeerAsync enqueues [CopyPeer], in a stream of any device. A buffer that
// is freed before the copy runs makes the stream fail.
func CopyPeerAsync[T any](s *Stream, dst, src *Buffer[T]) error {
	const fn = "device.CopyPeerAsync"
	t, err := peerTask(fn, dst, src)
	if err == nil {
		t.Device = s.Device().coreOrNil()
	}
	return s.enqueue(fn, t, err)
}

func copyTask[T any](fn string, d *Device, dst, src []T) (graph.Task, error) {
	t := d.newTask(SpanCopy, "copy", bytesOf(dst), func(string) error {
		copy(dst, src)
		d.bytesCopied.Add(bytesOf(dst))
		return nil
	})
	return t, check.First(check.SameLen(fn, "dst", dst, "src", src), check.Disjoint(fn, "dst", dst, "src", src))
}

// fillChunk is how many bytes a fill copies at once: few enough for the source to stay in L1.
const fillChunk = 8 << 10

func fillTask[T any](d *Device, dst []T, v T) graph.Task {
	return d.newTask(SpanFill, "fill", bytesOf(dst), func(string) error {
		if bytesOf(dst) == 0 {
			return nil
		}
		dst[0] = v
		chunk := max(fillChunk/raw.SizeOf[T](), 1)
		for done := 1; done < len(dst); {
			done += copy(dst[done:], dst[:min(done, chunk)])
		}
		return nil
	})
}

func peerTask[T any](fn string, dst, src *Buffer[T]) (graph.Task, error) {
	if err := check.First(check.NotNil(fn, "dst", dst == nil), check.NotNil(fn, "src", src == nil)); err != nil {
		return graph.Task{}, err
	}
	elements := func() (to, from []T, err error) {
		dstData, srcData := dst.data.Load(), src.data.Load()
		switch {
		case dstData == nil:
			return nil, nil, check.Invalid(fn, "dst is freed")
		case srcData == nil:
			return nil, nil, check.Invalid(fn, "src is freed")
		case dst.device.core.Pool.Closed() || src.device.core.Pool.Closed():
			return nil, nil, simt.Closed(fn)
		}
		to, from = *dstData, *srcData
		return to, from, check.First(check.SameLen(fn, "dst", to, "src", from), check.Disjoint(fn, "dst", to, "src", from))
	}
	to, _, err := elements()
	return dst.device.newTask(SpanCopy, "peer copy", bytesOf(to), func(string) error {
		to, from, err := elements()
		if err != nil {
			return err
		}
		copy(to, from)
		dst.device.bytesCopied.Add(bytesOf(to))
		if dst.device != src.device {
			dst.device.peerBytes.Add(bytesOf(to))
		}
		return nil
	}), err
}
