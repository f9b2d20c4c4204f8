// Package linalg holds the products and triangular solves that every solver is
// built on. Arguments are not checked, and an output must not overlap an input.
//
// Under policy.Seq, and for small work under any policy, nothing is allocated:
// scratch is borrowed. The bits of a result depend on the shapes and layouts of
// the operands, never on the policy or the number of workers.
package linalg
