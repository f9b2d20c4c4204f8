// The templates for kernels that call a user's functions. NVRTC compiles them, in the
// sources that program.go puts together.
#pragma once
#include "base.cuh"
#include "go1.cuh"

// as gives the bytes of x another type. The library and each function have their own names for a Go type.
template <class To, class From> DEVICE To as(const From& x) { return ::bitCast<To>(x); }

template <class To, class From> DEVICE void assign(To& to, const From& x) { to = as<To>(x); }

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

template <int bytes> struct UnitOf { using type = u32; };
template <> struct UnitOf<1> { using type = u8; };
template <> struct UnitOf<2> { using type = u16; };

// Bytes is the library's name for an element that is no single word.
template <int size, int alignment> struct alignas(alignment) Bytes {
  using Unit = typename UnitOf<alignment>::type;
  Unit units[size / sizeof(Unit)];
};

template <class A, class B> struct Pair {
  A first;
  B second;
};

template <class A, class B> DEVICE Pair<A, B> pair(const A& a, const B& b) { return {a, b}; }

// A Lazy makes element i in two steps, so that a kernel can start many loads before it calls a function.
template <class Load, class Apply> struct Lazy {
  Load load;
  Apply apply;
  DEVICE auto operator[](i64 i) const { return apply(i, load(i)); }
};

template <class Load, class Apply> DEVICE Lazy<Load, Apply> lazy(Load load, Apply apply) { return {load, apply}; }

// forElements calls use(i, src[i]) for each i in [lo, hi).
template <int batch, class Source, class Use> DEVICE void forElements(i64 lo, i64 hi, Source src, Use use) {
  forBatches<batch>(hi - lo, [&](i64 i) { return src.load(lo + i); }, [&](i64 i, const auto& x) { use(lo + i, src.apply(lo + i, x)); });
}

// findFirst lowers *first to the least index whose flag is true. It stops soon after that.
template <class Flags> DEVICE void findFirst(u64* first, i64 n, Flags flags) {
  constexpr int batch = 4;
  const volatile u64& known = *first;
#pragma unroll 1
  for (i64 lo = i64(blockIdx.x) * threads * batch + threadIdx.x; lo < n && u64(lo) < known; lo += i64(gridDim.x) * threads * batch) {
    decltype(flags.load(lo)) got[batch] = {};
#pragma unroll
    for (int k = 0; k < batch; k++)
      if (lo + k * threads < n) got[k] = flags.load(lo + k * threads);
#pragma unroll
    for (int k = 0; k < batch; k++) {
      const i64 i = lo + k * threads;
      if (i >= n || !flags.apply(i, got[k])) continue;
      if (u64(i) < known) atomicMin(first, u64(i));
      return;
    }
  }
}

DEVICE i64 signClass(i64 x) { return (x >= 0) + (x > 0); }

// segmentOf returns the segment that holds item i.
DEVICE i64 segmentOf(const i64* offsets, i64 segments, i64 i) {
  i64 below = 0, above = segments;
  while (above - below > 1) {
    const i64 middle = (below + above) / 2;
    if (offsets[middle] <= i) below = middle;
    else above = middle;
  }
  return below;
}

// moveFields copies between a column and the field of each row that field points to. It sets *stray if that is not in the row.
template <class Row, class T, class F> DEVICE void moveFields(Row* rows, T* column, i64 n, bool toRows, u64* stray, F field) {
  forEach(0, n, [&](i64 i) {
    auto* const at = field(rows + i);
    if (sizeof *at > sizeof(Row) || u64(at) - u64(rows + i) > sizeof(Row) - sizeof *at) *stray = 1;
    else if (toRows) assign(*at, column[i]);
    else assign(column[i], *at);
  });
}

// A Product is a complex number whose exponent is kept apart, as a Scaled's is.
struct Product {
  go::c128 fraction;
  i64 exponent;

  DEVICE Product normalized() const {
    int shift = 0;
    if (const f64 larger = fmax(fabs(fraction.re), fabs(fraction.im)); isfinite(larger)) frexp(larger, &shift);
    return {{ldexp(fraction.re, -shift), ldexp(fraction.im, -shift)}, exponent + shift};
  }

  DEVICE go::c128 value() const {
    const int shift = max(min(exponent, 1ll << 16), -(1ll << 16));
    return {ldexp(fraction.re, shift), ldexp(fraction.im, shift)};
  }
};

DEVICE Product times(Product a, Product b) {
  a = a.normalized(), b = b.normalized();
  return {a.fraction * b.fraction, a.exponent + b.exponent};
}
