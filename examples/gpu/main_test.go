package main

import (
	"errors"
	"testing"

	"github.com/godpp/godpp/cuda"
)

func TestRun(t *testing.T) {
	if err := run(); errors.Is(err, cuda.ErrNoGPU) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}
