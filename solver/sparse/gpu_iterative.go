package sparse

import (
	"cmp"
	"context"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A cardSpace is the krylov.Space of real vectors on a GPU.
type cardSpace[T Number] struct {
	gpu     backend.Backend
	vectors [][]T
	err     error // of staging
}

func (*cardSpace[T]) OnHost() bool { return false }

func (s *cardSpace[T]) New(n int) ([]T, error) {
	address, err := s.gpu.Alloc(backend.ElemOf[T](), n)
	if err != nil {
		return nil, err
	}
	s.vectors = append(s.vectors, raw.SliceAt[T](address, n))
	return s.vectors[len(s.vectors)-1], nil
}

func (s *cardSpace[T]) release() {
	for _, v := range s.vectors {
		_ = s.gpu.Free(backend.Of(v)) // it fails only on a GPU that is closed or has faulted
	}
}

func (s *cardSpace[T]) Copy(dst, src []T) error { return s.gpu.Copy(backend.Of(dst), backend.Of(src)) }

func (s *cardSpace[T]) combine(operation backend.Operation, y []T, beta, alpha complex128, x, z []T) (float64, error) {
	return s.gpu.CombineVectors(operation, backend.Of(y), real(beta), real(alpha), backend.Of(x), backend.Of(z))
}

func (s *cardSpace[T]) Dot(x, y []T) (complex128, error) {
	sum, err := s.combine(backend.Dot, y, 0, 0, x, nil)
	return complex(sum, 0), err
}

func (s *cardSpace[T]) Update(y []T, beta, alpha complex128, x []T) error {
	_, err := s.combine(backend.Update, y, beta, alpha, x, nil)
	return err
}

func (s *cardSpace[T]) UpdateSquare(y []T, beta, alpha complex128, x []T) (float64, error) {
	return s.combine(backend.UpdateSquare, y, beta, alpha, x, nil)
}

func (s *cardSpace[T]) MulEach(dst, x, scales []T) error {
	_, err := s.combine(backend.Multiply, dst, 0, 0, x, scales)
	return err
}

// admit refuses memory that is freed or on another GPU. It comes before the space allocates, which could reuse a freed address.
func (s *cardSpace[T]) admit(name string, xs []T) {
	if none := backend.Named(name, xs[:0]); s.err == nil && call.IsResident(xs) {
		s.err = s.gpu.Copy(none, none)
	}
}

// stage returns xs if it is resident, and otherwise a copy that is.
func (s *cardSpace[T]) stage(xs []T) (staged []T) {
	if s.err != nil || call.IsResident(xs) {
		return xs
	}
	if staged, s.err = s.New(len(xs)); s.err == nil {
		s.err = s.Copy(staged, xs)
	}
	return staged
}

// stageOperator spares the library's own operators an upload for each product.
func (s *cardSpace[T]) stageOperator(a Operator[T]) Operator[T] {
	switch a := a.(type) {
	case *CSR[T]:
		if m := a.open(); m != nil {
			return seal(csr.Matrix[T]{Pattern: m.Pattern, Val: s.stage(m.Val)})
		}
	case jacobi[T]:
		return jacobi[T](s.stage(a))
	}
	return a
}

// requireFinite is csr.FiniteVector.
func (s *cardSpace[T]) requireFinite(c *call.Call, name string, xs []T) error {
	squares, err := s.gpu.CombineVectors(backend.Dot, backend.Named(name, xs), 0, 0, backend.Named(name, xs), backend.Array{})
	if err != nil || scalar.IsFinite(squares) {
		return err
	}
	if xs, err = onHost(s.gpu, name, xs); err != nil {
		return err
	}
	return csr.FiniteVector(c, name, xs)
}

// isPlain reports whether the square a is finite, well scaled and, if it must be, exactly symmetric.
func (s *cardSpace[T]) isPlain(a *csr.Matrix[T], symmetric bool) (bool, error) {
	found, err := s.gpu.Survey(forGPU(a), backend.Array{})
	return found.Finite && max(found.RowSpread, found.ColSpread) <= accuracy.EvenSpread &&
		(!symmetric || found.Symmetric && found.DiagonalSpread <= accuracy.EvenSpread), err
}

// iterateOnGPU is solveIteratively. A matrix that is not plain is also read on the host, which checks and scales it as ever.
func iterateOnGPU[T Number](fn string, p policy.Policy, x []T, a Operator[T], b []T, o IterativeOptions[T], method krylovMethod[T], refusal error) (_ Iteration, err error) {
	c, gpu, err := call.BeginOnGPU[T](p, fn, refusal)
	if err != nil {
		return Iteration{}, err
	}
	s := &cardSpace[T]{gpu: gpu}
	defer s.release()
	s.admit("x", x)
	s.admit("b", b)
	for _, operator := range []Operator[T]{a, o.Preconditioner} {
		if stored, ok := operator.(*CSR[T]); ok && stored != nil {
			s.admit("the values of a matrix", stored.Values())
		}
	}
	o.Preconditioner = s.stageOperator(o.Preconditioner)
	staged := s.stageOperator(a)
	problem := describe(p, s, s.stage(x), staged, s.stage(b), o)
	if s.err != nil {
		return Iteration{}, s.err
	}
	if problem.Adjoint = productOf(p, method.adjoint); problem.Matrix != nil {
		if m := problem.Matrix; method.adjoint != nil {
			problem.Adjoint = func(y, x []T) error { return mulVecOnGPU(p, fn, y, m, x, true) }
		} else if problem.WellScaled, err = s.isPlain(m, method.hermitian); err != nil {
			return Iteration{}, err
		}
		if problem.Matrix = nil; !problem.WellScaled {
			if problem.Matrix, err = matrixOnHost(gpu, a.(*CSR[T]).open()); err != nil {
				return Iteration{}, err
			}
		}
	}
	if err := cmp.Or(checkValues(c, nil, problem.Matrix, nil, method.hermitian), s.requireFinite(c, "b", problem.B), s.requireFinite(c, "x", problem.X)); err != nil {
		return Iteration{}, err
	}
	state, err := method.solve(c, problem)
	if !call.IsResident(x) { // x gets the last iterate, whatever the error
		uncancelled := backend.To(p.WithContext(context.WithoutCancel(p.Context())), fn)
		err = cmp.Or(err, uncancelled.Copy(backend.Of(x), backend.Of(problem.X)))
	}
	return Iteration{Count: state.Count, Residual: state.Residual}, err
}
