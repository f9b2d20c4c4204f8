// Nbody moves bodies under their gravity. Each step is a launch, in which each block
// reads the bodies through tiles in shared memory. With -gpu it runs on a card.
package main

//go:generate go run github.com/godpp/godpp/cmd/godppgen

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/examples/internal/kerneldemo"
)

const (
	blocks, threads = 4, 64
	bodies          = blocks * threads
	steps           = 5
	dt              = 0.01
	softening       = 0.01
)

type vec struct{ x, y, z float64 }

// plus returns v + s*w.
func (v vec) plus(s float64, w vec) vec { return vec{v.x + s*w.x, v.y + s*w.y, v.z + s*w.z} }

func (v vec) squared() float64 { return v.x*v.x + v.y*v.y + v.z*v.z }

// pulled adds to a the acceleration of a body at own towards one at other.
func pulled(a, own, other vec) vec {
	r := other.plus(-1, own)
	distance := math.Sqrt(r.squared() + softening)
	return a.plus(1/(bodies*distance*distance*distance), r)
}

// A step moves the bodies from position to next. Blocks cannot wait for each other, so the two must differ.
type step struct{ position, next, velocity []vec }

//godpp:compile
func (s step) kernel(t *device.Thread) {
	tile, i := device.Shared[vec](t, 0, threads), t.GlobalID()
	own, a := s.position[i], vec{}
	for start := 0; start < bodies; start += threads {
		tile.Set(t.ID(), s.position[start+t.ID()])
		t.Sync()
		for j := range threads {
			a = pulled(a, own, tile.At(j))
		}
		t.Sync()
	}
	s.velocity[i] = s.velocity[i].plus(dt, a)
	s.next[i] = own.plus(dt, s.velocity[i])
}

func simulate(on kerneldemo.Launcher, position []vec) error {
	shape := device.Shape{Grid: device.Dim{X: blocks}, Block: device.Dim{X: threads}, Name: "nbody"}
	s := step{position, make([]vec, bodies), make([]vec, bodies)}
	for range steps {
		if err := on.LaunchThreads(shape, s.kernel); err != nil {
			return err
		}
		copy(position, s.next)
	}
	return nil
}

func simulateSerially(position []vec) {
	velocity := make([]vec, bodies)
	for range steps {
		for i, own := range position {
			var a vec
			for _, other := range position {
				a = pulled(a, own, other)
			}
			velocity[i] = velocity[i].plus(dt, a)
		}
		for i := range position {
			position[i] = position[i].plus(dt, velocity[i])
		}
	}
}

func main() { kerneldemo.Main(run) }

func run(on kerneldemo.Launcher) error {
	random, got := rand.New(rand.NewPCG(1, 2)), make([]vec, bodies)
	for i := range got {
		got[i] = vec{random.Float64(), random.Float64(), random.Float64()}
	}
	want := slices.Clone(got)
	simulateSerially(want)
	if err := simulate(on, got); err != nil {
		return err
	}
	for i := range got {
		if near := got[i].plus(-1, want[i]).squared() < 1e-24; !near {
			return fmt.Errorf("body %d is at %v, not %v", i, got[i], want[i])
		}
	}
	fmt.Printf("after %d steps, body 0 is at %.4f\n", steps, got[0])
	return nil
}
