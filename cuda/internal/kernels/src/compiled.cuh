// The templates for kernels that call a user's functions. NVRTC compiles them, in the
// sources that program.go puts together.
#pragma once
#include "base.cuh"
#include "go1.cuh"

// as gives the bytes of x another type. The library and each function have their own names for a Go type.
template <class To, class From> DEVICE To as(const From& x) { return ::bitCast<To>(x); }

// An Argument converts to whatever type its parameter has.
template <class From> struct Argument {
  const From& x;
  template <class To> DEVICE operator To() const { return as<To>(x); }
};

template <class T> constexpr bool isVoid = false;
template <> constexpr bool isVoid<void> = true;

// A Bound calls a Function, and keeps its first panic. After a panic the result is zero.
template <class Function> struct Bound {
  const Function& function;
  go::Fault* first;

  template <class... A> DEVICE typename Function::Result operator()(const A&... a) const {
    go::Fault fault{};
    if constexpr (isVoid<typename Function::Result>) {
      function(fault, Argument<A>{a}...);
      go::report(fault, first);
    } else {
      const auto result = function(fault, Argument<A>{a}...);
      go::report(fault, first);
      return result;
    }
  }
};

template <class Function> DEVICE Bound<Function> bound(const Function& function, go::Fault* first) { return {function, first}; }

// forEach calls f on each index in [lo, hi).
template <class F> DEVICE void forEach(i64 lo, i64 hi, F f) {
#pragma unroll 1
  for (i64 first = lo + i64(blockIdx.x) * threads * 4 + threadIdx.x; first < hi; first += i64(gridDim.x) * threads * 4) {
#pragma unroll
    for (int k = 0; k < 4; k++)
      if (first + k * threads < hi) f(first + k * threads);
  }
}
