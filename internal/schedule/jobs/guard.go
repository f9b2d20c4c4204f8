package jobs

import "github.com/godpp/godpp/policy"

// Guard calls work, and then restore unless work returns nil: on an error, a
// cancellation, a panic and runtime.Goexit alike. An algorithm that works in place
// runs under Guard for as long as some of the caller's elements are only in scratch memory.
//
// Every worker has stopped when restore runs. It must not use the policy, which may be what failed.
func Guard(work func() error, restore func()) error {
	finished := false
	defer func() {
		if !finished {
			restore()
		}
	}()
	err := work()
	finished = err == nil
	return err
}

// Commit is Run for a copy back that would lose elements if it stopped half
// way. If it is stopped it does every tile again itself, so f must allow that.
func Commit(p policy.Policy, job policy.Job, f func(policy.Tile)) error {
	return Guard(func() error { return p.Run(job, f) }, func() {
		_ = policy.Seq.Run(job, f) // with no context and no device, nothing stops it
	})
}
