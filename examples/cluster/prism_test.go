//go:build prism

package main

import (
	"net"
	"testing"

	"github.com/godpp/godpp/examples/internal/demotest"
)

// Run this with: go test -tags prism -exec ./isolated
func TestPrism(t *testing.T) { requireAgreement(t, "prism") }

func TestPrismNeedsIsolation(t *testing.T) {
	loopback := net.Interface{Name: "lo", Flags: net.FlagUp | net.FlagLoopback}
	demotest.Succeeds(t, requireOnlyLoopback([]net.Interface{loopback, {Name: "tunl0"}}))
	demotest.Fails(t, requireOnlyLoopback([]net.Interface{loopback, {Name: "eth0", Flags: net.FlagUp}}), "a port on eth0")
}
