// Package helpers gives format1 a function from another package.
package helpers

const Modulus = 10

//godpp:compile
func LastDigit(x int32) int32 { return x % Modulus }
