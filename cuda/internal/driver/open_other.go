//go:build !(linux && amd64) || nocuda

package driver

import (
	"errors"
	"runtime"
)

// errNoLoader says why this build cannot load libraries.
var errNoLoader = func() error {
	if platform := runtime.GOOS + "/" + runtime.GOARCH; platform != "linux/amd64" {
		return errors.New("CUDA is supported on linux/amd64, and this is " + platform)
	}
	return errors.New("this program was built with the tag nocuda, which leaves out the dynamic loader")
}()

func open(string) (uintptr, error) { return 0, errNoLoader }

func resolve(uintptr, string, any) error { return errNoLoader }
