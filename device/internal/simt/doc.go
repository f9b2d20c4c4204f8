// Package simt runs kernels: it hands the blocks of a launch to SMs, and
// schedules the threads of each block. It has three levels.
//
//   - A launch (launch.go) deals out its blocks as tickets. Each goroutine that
//     takes tickets is a worker, and reuses one [Block] for all that it runs.
//   - A blockScheduler (threads.go) makes the threads of a worker's block take
//     turns. Barriers, warp operations and locks park a thread there.
//   - A gridScheduler (sleep.go) takes over when every thread of a block waits
//     for another block. It starts more workers, and detects deadlock.
//
// Package device defines its Block and Thread as this package's, so those two
// must have no exported fields. It also documents the operations for users.
//
// Generic functions here are compiled in the user's package, where Go can inline
// only the helpers that package device has inlined too. So they loop over a mask's
// bits by hand: there, grid.Lanes would allocate.
//
// A kernel that misuses the device is ended by a panic with a *fault.Fault,
// which the launch returns.
package simt
