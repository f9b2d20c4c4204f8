// Package sched runs numbered tickets on several goroutines.
//
// A [Run] hands out its tickets in order from one counter. The goroutine that
// made the call leads: it starts on the tickets at once, and at the end waits
// only for the helpers that have joined, never for one that is still waking
// up. So a call completes even if no helper ever comes, and nested calls cannot
// deadlock, whatever locks their callbacks hold.
//
// A ticket that has been taken is always started, and by a goroutine that holds
// no other ticket of that run. So a ticket may wait for an earlier one, which is
// what a [Chain] does.
//
// The package owns no goroutines. [Run.Fork] starts helpers for one call, and a
// device sends its pooled workers to [Run.Help].
package sched
