// Package kerneldemo is the command line of the examples whose kernels run on the virtual device or on a card.
package kerneldemo

import (
	"errors"
	"flag"
	"log"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/device"
)

// A Launcher is a *device.Device or a *cuda.GPU.
type Launcher interface {
	LaunchThreads(s device.Shape, kernel func(*device.Thread)) error
}

// Main calls run with the virtual device, or under -gpu with the first card.
func Main(run func(Launcher) error) {
	onCard := flag.Bool("gpu", false, "run on an NVIDIA card, and not on the virtual device")
	flag.Parse()
	if err := runOn(*onCard, run); err != nil {
		log.Fatal(err)
	}
}

func runOn(card bool, run func(Launcher) error) error {
	if !card {
		return run(device.Default())
	}
	gpu, err := cuda.Open(0)
	if err != nil {
		return err
	}
	return errors.Join(run(gpu), gpu.Close())
}
