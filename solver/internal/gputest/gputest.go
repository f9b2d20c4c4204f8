// Package gputest stands in for a GPU in the solvers' tests. It does what package backend
// describes in plain loops, and its memory has addresses that the host cannot read.
package gputest

import (
	"context"
	"math/bits"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/resident"
	"github.com/godpp/godpp/internal/exec/sched"
	"github.com/godpp/godpp/policy"
)

// Each allocation has a range of addresses to itself.
const rangeBits = 28

// The numbers of the ranges that resident slices and scratch matrices had last.
var lastResident, lastScratch atomic.Uint64

// A GPU is a policy.Target.
type GPU struct {
	sched.Handle
	// Full makes every allocation fail.
	Full atomic.Bool
	// Uploaded and Downloaded count the bytes that have crossed the bus, and Live the resident slices.
	Uploaded, Downloaded, Live atomic.Int64

	ranges sync.Map // the bytes at each
}

// New returns a GPU and its policy. It skips the test where addresses are too short.
func New(t testing.TB) (*GPU, policy.Policy) {
	if bits.UintSize < 64 {
		t.Skip("a GPU needs addresses of 64 bits")
	}
	g := new(GPU)
	g.Handle = sched.NewHandle(executor{g})
	return g, policy.On(g)
}

// Resident returns a copy of xs under p, which lasts as long as the test.
func Resident[T any](t testing.TB, p policy.Policy, xs []T) []T {
	gpu := backend.To(p, "test")
	address, err := gpu.Alloc(backend.ElemOf[T](), len(xs))
	copied := raw.SliceAt[T](address, len(xs))
	if err == nil {
		err = gpu.Copy(backend.Of(copied), backend.Of(xs))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = gpu.Free(backend.Of(copied)) }) // the test may have freed it
	return copied
}

// Fetch returns a copy of xs on the host.
func Fetch[T any](t testing.TB, p policy.Policy, xs []T) []T {
	copied := make([]T, len(xs))
	if err := backend.To(p, "test").Copy(backend.Of(copied), backend.Of(xs)); err != nil {
		t.Fatal(err)
	}
	return copied
}

type executor struct{ gpu *GPU }

func (executor) Name() string { return "gpu" }

func (executor) Workers(int) int { return 1 }

func (executor) Execute(w sched.Work) error { return backend.NoForm(w.Name) }

func (e executor) Begin(ctx context.Context, fn string) backend.Backend {
	return session{gpu: e.gpu, ctx: ctx, fn: fn}
}

type session struct {
	backend.Backend // nil: the solvers use no other family
	gpu             *GPU
	ctx             context.Context
	fn              string
}

func (s session) Wait() error { return s.ctx.Err() }

func (s session) allocate(number uint64, bytes int) (uintptr, error) {
	if s.gpu.Full.Load() {
		return 0, device.ErrOutOfMemory
	}
	s.gpu.ranges.Store(number, raw.Slice[byte](make([]uint64, bytes/8+1))[:bytes])
	return uintptr(number << rangeBits), nil
}

// at returns the memory from an address to the end of its allocation.
func (g *GPU) at(address uintptr) []byte {
	memory, _ := g.ranges.Load(uint64(address) >> rangeBits)
	return memory.([]byte)[address%(1<<rangeBits):]
}

func (s session) Alloc(e backend.Elem, n int) (uintptr, error) {
	address, err := s.allocate(1<<(45-rangeBits)+lastResident.Add(1), n*e.Size)
	if err == nil {
		s.gpu.Live.Add(1)
		resident.Add(resident.Block{Start: address, End: address + uintptr(n*e.Size+1), Owner: s.gpu})
	}
	return address, err
}

func (s session) Free(xs backend.Array) error {
	if _, onHost, err := s.find(xs); err != nil || onHost {
		return err
	}
	s.gpu.Live.Add(-1)
	s.gpu.ranges.Delete(uint64(xs.Address) >> rangeBits)
	resident.Free(xs.Address)
	return nil
}

// find returns the bytes of a slice, wherever it is.
func (s session) find(a backend.Array) (bytes []byte, onHost bool, err error) {
	switch block, found := resident.Find(a.Address); {
	case !found:
		return a.Bytes, true, nil
	case block.Owner == nil:
		return nil, false, check.Invalid(s.fn, "%s is memory on a GPU that has been freed", a.Name)
	case block.Owner != s.gpu:
		return nil, false, check.Invalid(s.fn, "%s belongs to another GPU", a.Name)
	}
	return s.gpu.at(a.Address)[:a.Len*a.Size], false, nil
}

// reach returns the bytes of an output and then of some inputs, and counts what would cross the bus.
func (s session) reach(arrays ...backend.Array) (all [][]byte, err error) {
	for i, a := range arrays {
		bytes, onHost, err := s.find(a)
		switch {
		case err != nil:
			return nil, err
		case onHost && len(bytes) > 0 && s.gpu.Full.Load():
			return nil, device.ErrOutOfMemory
		case onHost && i == 0:
			s.gpu.Downloaded.Add(int64(len(bytes)))
		case onHost:
			s.gpu.Uploaded.Add(int64(len(bytes)))
		}
		all = append(all, bytes)
	}
	return all, s.ctx.Err()
}

func (s session) Copy(dst, src backend.Array) error {
	bytes, err := s.reach(dst, src)
	if err == nil {
		copy(bytes[0], bytes[1])
	}
	return err
}

// floats is memory that holds numbers of the given size.
type floats struct {
	bytes []byte
	size  int
}

func (f floats) at(i int) float64 {
	if f.size == 4 {
		return float64(raw.Slice[float32](f.bytes)[i])
	}
	return raw.Slice[float64](f.bytes)[i]
}

func (f floats) set(i int, x float64) {
	if f.size == 4 {
		raw.Slice[float32](f.bytes)[i] = float32(x)
	} else {
		raw.Slice[float64](f.bytes)[i] = x
	}
}

// WithHost returns the GPU policy p, but one that runs on the caller what has no form for a GPU.
// Under it, a test that was written for a CPU can set up its problem as ever.
func WithHost(p policy.Policy) policy.Policy { return policy.On(sched.NewHandle(lenient{p: p})) }

type lenient struct {
	executor
	p policy.Policy
}

func (lenient) Execute(w sched.Work) error {
	for ticket := 0; ticket < w.Tickets && sched.Err(w.Context) == nil; ticket++ {
		w.Do(ticket, 0)
	}
	return sched.Err(w.Context)
}

func (l lenient) Begin(ctx context.Context, fn string) backend.Backend {
	return backend.To(l.p.WithContext(ctx), fn)
}

// Rerun runs tests that were written for a CPU, with the policies that they use set to [WithHost] of a GPU.
func Rerun(t *testing.T, policies []*policy.Policy, tests ...func(*testing.T)) {
	for _, p := range policies {
		before := *p
		*p = WithHost(Policy(t))
		defer func() { *p = before }()
	}
	for _, test := range tests {
		name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		t.Run(name[strings.LastIndex(name, ".Test")+len(".Test"):], test)
	}
}
