//go:build amd64.v3

package main

const fused = true
