package reduce

import "github.com/godpp/godpp/internal/kernel"

// ByKey and Segmented cut their input into equal tiles without regard to where
// runs start, so a run may cross any number of tiles. A tile's elements fall
// into three parts: a lead that ends the run left open by earlier tiles, whole
// runs, and a tail that it leaves open in turn.

// A progress is the state that passes from tile to tile.
type progress[T any] struct {
	boundaries int             // between runs
	open       kernel.Carry[T] // the elements since the last boundary
}

func joinProgress[T any](o kernel.Operator[T]) func(left, right progress[T]) progress[T] {
	return func(left, right progress[T]) progress[T] {
		if right.boundaries == 0 {
			right.open = o.Join(left.open, right.open)
		}
		right.boundaries += left.boundaries
		return right
	}
}

// closeRun returns the result of the run that open began and lead ends.
func closeRun[T any](o kernel.Operator[T], open, lead kernel.Carry[T]) T {
	if run := o.Join(open, lead); run.Valid {
		return run.Value
	}
	return o.Identity()
}
