package call

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/resident"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A residentError refuses memory on a GPU. It is an invalid argument wherever the host would have to read it.
type residentError struct{ fn, name string }

func (e residentError) Error() string {
	return check.Invalid(e.fn, "%s is memory on a GPU, which the host cannot read: use policy.On(gpu) if the function runs there, or bring it back with vector.Copy", e.name).Error()
}

func (residentError) Unwrap() error { return check.ErrInvalid }

// IsResident reports whether s is, or was, memory on a GPU.
func IsResident[T any](s []T) bool {
	if !resident.Exists() {
		return false
	}
	_, found := resident.Find(raw.Address(s))
	return found
}

// OnHost refuses a slice that is on a GPU. Every check of a solver's slice ends with it.
func OnHost[T any](fn, name string, s []T) error {
	if IsResident(s) {
		return residentError{fn, name}
	}
	return nil
}

// Refusal returns the first error that holds under p. A GPU overlooks those of [OnHost]: there either
// the back end checks the memory, or [Begin] refuses the function. So pass each check by itself, not through check.First.
func Refusal(p policy.Policy, errs ...error) error {
	for _, err := range errs {
		if _, isResident := err.(residentError); err != nil && (!isResident || !p.IsGPU()) { //nolint:errorlint // it is never wrapped
			return err
		}
	}
	return nil
}

// BeginOnGPU is [Begin] for a function that runs on the GPU p, with elements of type T. The Call
// is for the part that runs on the host, under Par.
func BeginOnGPU[T scalar.Number](p policy.Policy, name string, refusals ...error) (*Call, backend.Backend, error) {
	if err := Refusal(p, refusals...); err != nil {
		return nil, nil, err
	}
	if scalar.IsComplex[T]() {
		return nil, nil, ComplexOnGPU(name)
	}
	gpu := backend.To(p, name)
	if err := gpu.Wait(); err != nil {
		return nil, nil, err
	}
	return &Call{policy: policy.Par.WithContext(p.Context()), name: name}, gpu, nil
}

// ComplexOnGPU returns the error for a function that runs on a GPU, but not on complex numbers.
func ComplexOnGPU(name string) error {
	return backend.Unsupported(name, "it takes only real numbers there: use policy.Par")
}
