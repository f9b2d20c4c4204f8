// Package conformance holds only tests. They call every algorithm under every
// policy, and hold it to docs/contract.md.
package conformance
