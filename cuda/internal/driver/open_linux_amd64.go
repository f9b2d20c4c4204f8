package driver

import "github.com/ebitengine/purego"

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
