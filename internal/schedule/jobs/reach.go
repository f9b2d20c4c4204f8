package jobs

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/resident"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/policy"
)

// An Argument is a slice or a callback, for [Reach].
type Argument struct {
	name    string
	address uintptr
	closure raw.Closure
}

// Slice returns s as an Argument.
func Slice[T any](name string, s []T) Argument { return Argument{name: name, address: raw.Address(s)} }

// Func returns the func f as an Argument. If it is a compiled method, that stands for the slices in its receiver.
func Func[F any](name string, f F) Argument { return Argument{name: name, closure: raw.ClosureOf(f)} }

// Op is Func for the function of an operator, if it has one.
func Op[T any](o kernel.Operator[T]) Argument { return Func("o", kernel.FuncOf(o)) }

// Reach refuses memory on a GPU, unless p runs on one, whose back end then checks it.
// It comes before anything reads an element.
func Reach(p policy.Policy, fn string, arguments ...Argument) (err error) {
	if resident.Exists() {
		err = reach(p, fn, arguments)
	}
	return
}

func reach(p policy.Policy, fn string, arguments []Argument) error {
	if p.IsGPU() {
		return nil
	}
	for _, a := range arguments {
		if err := checkOnHost(p, fn, a.name, a.address); err != nil {
			return err
		}
		if a.closure == (raw.Closure{}) {
			continue
		}
		receiver, _ := backend.FuncOf(a.name, a.closure).Receiver()
		for _, s := range receiver.Slices {
			if err := checkOnHost(p, fn, s.Name, s.Address); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkOnHost(p policy.Policy, fn, name string, address uintptr) error {
	if _, found := resident.Find(address); found {
		return check.Invalid(fn, "%s is memory on a GPU, which the policy %s cannot reach: use policy.On(gpu), or bring it back with vector.Copy", name, p.String())
	}
	return nil
}
