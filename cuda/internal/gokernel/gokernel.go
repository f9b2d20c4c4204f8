// Package gokernel holds the library's kernels that are written in Go. cmd/godppgen translates
// them, package kernels embeds them as PTX, and tests run the same code on the virtual device.
//
// A kernel is a struct of its arguments, with a marked method run. Its slices are memory on the
// card, where nothing is checked: an index out of range shows only on the virtual device. There
// too, shared memory does not start as zeros, and an atomic operation orders nothing else.
//
// To add one, list it in instances.go, and run go generate here and then in package kernels.
package gokernel

//go:generate go run github.com/godpp/godpp/cmd/godppgen

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/base/registry"
)

// A Kernel is a pointer to one of the package's kernels.
type Kernel interface{ run(t *device.Thread) }

// A Form is a kernel as a card runs it.
type Form struct {
	registry.GPU
	Name string       // in the PTX
	Type reflect.Type // of the struct, whose bytes are the one parameter
}

// Forms returns every kernel's, or an error if the generated code is stale.
var Forms = sync.OnceValues(func() ([]Form, error) {
	forms, separators := make([]Form, len(instances)), regexp.MustCompile(`[\[,][^\[,]*\.\w+\[.*|\W+`) // a Gauge adds nothing to a name
	for i, run := range instances {
		entry, loops, err := registry.Find(run)
		if err != nil {
			return nil, fmt.Errorf("kernel %d of package gokernel: %w", i, err)
		}
		if entry.GPU.Source == "" {
			return nil, fmt.Errorf("%s has no form for a GPU: %s", entry.Name, entry.GPU.Refusal)
		}
		t := reflect.TypeOf(loops).Elem().Field(0).Type
		forms[i] = Form{entry.GPU, strings.TrimSuffix(separators.ReplaceAllString(t.Name(), "_"), "_"), t}
	}
	return forms, nil
})

var byType = sync.OnceValue(func() map[reflect.Type]*Form {
	forms, _ := Forms() // FormOf reports the error
	index := make(map[reflect.Type]*Form, len(forms))
	for i := range forms {
		index[reflect.PointerTo(forms[i].Type)] = &forms[i]
	}
	return index
})

// FormOf returns the form of k.
func FormOf(k Kernel) (*Form, error) {
	if form := byType()[reflect.TypeOf(k)]; form != nil {
		return form, nil
	}
	if _, err := Forms(); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("the kernel %T is not in instances.go", k)
}

// Emulate runs k on a virtual device.
func Emulate(d *device.Device, blocks int, k Kernel) error {
	return d.LaunchThreads(device.Shape{Grid: device.Dim{X: blocks}, Block: device.Dim{X: Threads}, Name: reflect.TypeOf(k).Elem().Name()}, k.run)
}
