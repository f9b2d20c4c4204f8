package sparse_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

// A late is inputs that hold rubbish until they arrive. The matrix is (1e-20, 1), (1, 3), and b is its product with ones.
type late struct {
	a, spd                  *sparse.CSR[float64]
	offsets, rows, cols, pi []int
	b, y                    []float64
	text                    bytes.Buffer
	solver                  *refactor.Solver[float64]
	batch                   *refactor.Batch[float64]
}

const lateText = "%%MatrixMarket matrix array real general\n1 1\n5\n"

func newLate() *late {
	good := literal([]float64{2, 1}, []float64{1, 3})
	l := &late{
		a: scaled(good, math.NaN()), spd: scaled(good, math.NaN()), b: slices.Repeat([]float64{math.NaN()}, 2), y: make([]float64, 2),
		offsets: []int{9, 9, 9}, rows: []int{9, 9, 9, 9}, cols: []int{9, 9, 9, 9}, pi: []int{9, 9}, solver: must(refactor.New(par, good)),
	}
	l.batch = must(refactor.NewBatch(par, l.solver, 1))
	return l
}

func (l *late) arrive(p policy.Policy) error {
	copy(l.a.Values(), []float64{1e-20, 1, 1, 3})
	copy(l.spd.Values(), []float64{2, 1, 1, 3})
	copy(l.offsets, []int{0, 2, 4})
	copy(l.rows, []int{0, 0, 1, 1})
	copy(l.cols, []int{0, 1, 0, 1})
	copy(l.pi, []int{1, 0})
	copy(l.b, []float64{1, 4})
	copy(l.y, []float64{7, 7})
	l.text.WriteString(lateText)
	if err := l.solver.Refactor(p, l.a); err != nil { // which pivots afresh
		return err
	}
	return l.batch.Refactor(p, nil, [][]float64{l.a.Values()})
}

func valuesOf(a *sparse.CSR[float64], err error) ([]float64, error) {
	if err != nil {
		return nil, err
	}
	return a.Values(), nil
}

func lateCalls() map[string]func(policy.Policy, *late) ([]float64, error) {
	type vector = []float64
	good := literal([]float64{2, 1}, []float64{1, 3})
	lu, qr, ilu := must(sparse.LU(par, good)), must(sparse.AnalyzeQR(par, good, sparse.Options{})), must(sparse.ILU0(par, good))
	assembler := must(sparse.NewAssembler[float64](par, 2, 2, []int{0, 0, 1, 1}, []int{1, 0, 1, 0}))
	one := func(x float64, err error) (vector, error) { return vector{x}, err }
	calls := map[string]func(policy.Policy, *late) (vector, error){
		"NewAssembler": func(p policy.Policy, l *late) (vector, error) {
			return nil, errOf(sparse.NewAssembler[float64](p, 2, 2, l.rows, l.cols))
		},
		"Fill": func(p policy.Policy, l *late) (vector, error) {
			a := assembler.NewMatrix()
			return a.Values(), assembler.Fill(p, a, l.a.Values())
		},
		"FromDense": func(p policy.Policy, l *late) (vector, error) {
			return valuesOf(sparse.FromDense(p, dense.New(2, 2, l.a.Values())))
		},
		"ToDense": func(p policy.Policy, l *late) (vector, error) {
			d, err := sparse.ToDense(p, l.a)
			return d.Data, err
		},
		"MulDense": func(p policy.Policy, l *late) (vector, error) {
			return l.y, sparse.MulDense(p, dense.New(2, 1, l.y), l.a, dense.New(2, 1, l.b))
		},
		"sum":           func(p policy.Policy, l *late) (vector, error) { return valuesOf(sparse.Add(p, 1, l.a, 2, l.spd)) },
		"product":       func(p policy.Policy, l *late) (vector, error) { return valuesOf(sparse.Mul(p, l.a, l.spd)) },
		"transposed a":  func(p policy.Policy, l *late) (vector, error) { return valuesOf(sparse.Transpose(p, l.a)) },
		"product y":     func(p policy.Policy, l *late) (vector, error) { return l.y, sparse.MulVec(p, l.y, l.a, l.b) },
		"BackwardError": func(p policy.Policy, l *late) (vector, error) { return one(sparse.BackwardError(p, l.a, l.b, l.b)) },
		"Condition":     func(p policy.Policy, _ *late) (vector, error) { return one(lu.Condition(p)) },
		"LU solved":     func(p policy.Policy, l *late) (vector, error) { return l.y, lu.SolveTransposedInto(p, l.y, l.b) },
		"QR factored":   func(p policy.Policy, l *late) (vector, error) { return nil, errOf(qr.Factor(p, l.a)) },
		"refactor.New":  func(p policy.Policy, l *late) (vector, error) { return nil, errOf(refactor.New(p, l.a)) },
		"EigenNear": func(p policy.Policy, l *late) (vector, error) {
			return nil, errOf2(sparse.EigenNear(p, l.a, 0, 1, sparse.EigenOptions{}))
		},
		"given order": func(p policy.Policy, l *late) (vector, error) {
			x, _, err := sparse.SolveWith(p, l.a, l.b, sparse.Options{Permutation: l.pi})
			return x, err
		},
		"FromTriplets": func(p policy.Policy, l *late) (vector, error) {
			return valuesOf(sparse.FromTriplets(p, 2, 2, l.rows, l.cols, l.a.Values()))
		},
		"Wrap": func(p policy.Policy, l *late) (vector, error) {
			return valuesOf(sparse.Wrap(p, 2, 2, l.offsets, l.cols, l.a.Values()))
		},
		"Permute by":   func(p policy.Policy, l *late) (vector, error) { return valuesOf(sparse.Permute(p, l.a, l.pi, l.pi)) },
		"transposed y": func(p policy.Policy, l *late) (vector, error) { return l.y, sparse.MulVecTransposed(p, l.y, l.a, l.b) },
		"ILU0 applied": func(p policy.Policy, l *late) (vector, error) { return l.y, ilu.Apply(p, l.y, l.b) },
		"refactor":     func(p policy.Policy, l *late) (vector, error) { return l.solver.Solve(p, l.b) },
		"refactor many": func(p policy.Policy, l *late) (vector, error) {
			return l.y, l.batch.SolveInto(p, []vector{l.y}, nil, []vector{l.b})
		},
		"SolveMatrix": func(p policy.Policy, l *late) (vector, error) {
			x, err := lu.SolveMatrix(p, dense.New(2, 1, l.b))
			return x.Data, err
		},
		"SolveBatch": func(p policy.Policy, l *late) (vector, error) {
			return l.y, qr.SolveBatch(p, []vector{l.y}, nil, []vector{l.a.Values()}, []vector{l.b})
		},
		"mtx.ReadWith": func(p policy.Policy, l *late) (vector, error) {
			return valuesOf(mtx.ReadWith[float64](p, &l.text, mtx.ReadOptions{}))
		},
		"mtx.WriteWith": func(p policy.Policy, l *late) (vector, error) {
			var out bytes.Buffer
			if err := mtx.WriteWith(p, &out, l.a, mtx.WriteOptions{}); err != nil {
				return nil, err
			}
			return valuesOf(mtx.Read(&out))
		},
	}
	for name := range everyCall(nil) {
		calls[name] = func(p policy.Policy, l *late) (vector, error) { return nil, everyCall(l.b)[name](p, l.spd) }
	}
	return calls
}

// A call on a stream sees what earlier work there wrote, and does not wait for itself.
func TestStreamOrder(t *testing.T) {
	d := must(device.New(device.Config{}))
	defer func() { require.NoError(t, d.Close()) }()
	stream := must(d.NewStream())
	for name, call := range lateCalls() {
		ready, l := newLate(), newLate()
		require.NoError(t, ready.arrive(policy.Seq))
		want := must(call(policy.Seq, ready))

		require.NoError(t, policy.Enqueue(stream, func(p policy.Policy) error {
			time.Sleep(time.Millisecond) // time for a call that does not wait to go wrong
			return l.arrive(p)
		}))
		got, err := call(policy.On(stream), l)
		require.NoError(t, err, name)
		require.Equal(t, want, got, name)
	}
}

func TestCancelledCallsTouchNoData(t *testing.T) {
	d := must(device.New(device.Config{}))
	defer func() { require.NoError(t, d.Close()) }()
	stream := must(d.NewStream())
	for name, call := range lateCalls() {
		t.Run(name, func(t *testing.T) {
			l := newLate()
			testkit.CancelledBehind(t, stream, l.arrive, func(p policy.Policy) error { return errOf(call(p, l)) })
		})
	}
}

// A turn on a stream collects the failure of earlier work, so a call that is refused must not take one and drop it.
func TestRefusalKeepsAStreamsFailure(t *testing.T) {
	d := must(device.New(device.Config{}))
	defer func() { require.NoError(t, d.Close()) }()
	stream := must(d.NewStream())
	p, a, earlier := policy.On(stream), literal([]float64{2, 1}, []float64{1, 3}), errors.New("earlier work failed")
	var none *sparse.CSR[float64]
	for name, call := range map[string]func() error{
		"FromTriplets":     func() error { return errOf(sparse.FromTriplets(p, 1, 1, nil, nil, ones(1))) },
		"Wrap":             func() error { return errOf(sparse.Wrap(p, 1, 1, []int{}, nil, ones(1))) },
		"Transpose":        func() error { return errOf(sparse.Transpose(p, none)) },
		"Permute":          func() error { return errOf(sparse.Permute(p, none, nil, nil)) },
		"Order":            func() error { return errOf(sparse.Order(p, none, sparse.OrderAuto)) },
		"Match":            func() error { return errOf2(sparse.Match(p, none)) },
		"MulVecTransposed": func() error { return sparse.MulVecTransposed(p, nil, a, nil) },
		"MulDense":         func() error { return sparse.MulDense(p, dense.Identity[float64](1), a, dense.Identity[float64](1)) },
		"BackwardError":    func() error { return errOf(sparse.BackwardError(p, a, nil, nil)) },
		"CountEigenvalues": func() error { return errOf(sparse.CountEigenvalues(p, a, 0, 1, sparse.EigenOptions{MemoryLimit: -1})) },
		"mtx.ReadWith":     func() error { return errOf(mtx.ReadWith[float64](p, nil, mtx.ReadOptions{})) },
		"mtx.WriteWith":    func() error { return mtx.WriteWith(p, nil, a, mtx.WriteOptions{}) },
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, policy.Enqueue(stream, func(policy.Policy) error { return earlier }))
			require.ErrorIs(t, call(), policy.ErrInvalid)
			require.ErrorIs(t, stream.Synchronize(), earlier)
		})
	}
}
