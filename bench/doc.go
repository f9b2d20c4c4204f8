// Package bench holds the benchmarks. Each compares the policies with the plain
// Go that a user would write, which appears as policy=go:
//
//	go test -run '^$' -bench . ./bench > results.txt
//	benchstat -col /policy results.txt
package bench
