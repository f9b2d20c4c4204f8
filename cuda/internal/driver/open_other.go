//go:build !(linux && amd64)

package driver

import (
	"errors"
	"runtime"
)

var errPlatform = errors.New("CUDA is supported on linux/amd64, and this is " + runtime.GOOS + "/" + runtime.GOARCH)

func open(string) (uintptr, error) { return 0, errPlatform }

func resolve(uintptr, string, any) error { return errPlatform }
