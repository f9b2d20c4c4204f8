//go:build !gpu

package gputest

import (
	"testing"

	"github.com/godpp/godpp/policy"
)

// Thorough asks for the slow tests too, as the build tag gpu does.
const Thorough = false

// Policy returns that of a stand-in.
func Policy(t testing.TB) policy.Policy {
	_, p := New(t)
	return p
}
