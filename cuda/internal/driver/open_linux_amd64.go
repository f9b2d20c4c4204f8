//go:build !nocuda

package driver

import "github.com/ebitengine/purego"

// errNoLoader says why this build cannot load libraries. This one can.
var errNoLoader error

func open(file string) (uintptr, error) {
	return purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

// resolve sets the function variable that f points to.
func resolve(library uintptr, symbol string, f any) error {
	address, err := purego.Dlsym(library, symbol)
	if err == nil {
		purego.RegisterFunc(f, address)
	}
	return err
}
