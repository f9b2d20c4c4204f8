module github.com/godpp/godpp/bench/peers/suitesparse

go 1.26.0

require github.com/godpp/godpp v0.0.0

require (
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	github.com/stretchr/testify v1.12.1 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/exp v0.0.0-20261121134650-e1094eeca1b5 // indirect
	golang.org/x/sys v0.42.0 // indirect
	gonum.org/v1/gonum v0.18.0 // indirect
)

replace github.com/godpp/godpp => ../../..
