// Go's types and operators, for the C++ that cmd/godppgen writes. Users commit that C++,
// so a name here keeps its meaning for good. For the tests, g++ builds this too.
// Compile it without contraction of x*y+z: --fmad=false, or -ffp-contract=off.
#pragma once

#ifdef __CUDACC__
#define GO_FUNC __device__ __forceinline__
#else
#include <math.h>
#include <string.h>
#define __device__
#define GO_FUNC inline
#endif

namespace go {

inline namespace types {
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;
}  // namespace types

template <class F> struct Complex { F re, im; };

inline namespace types {
using c64 = Complex<f32>;
using c128 = Complex<f64>;
}  // namespace types

// Empty is every type of size 0. A struct leaves out such fields, and empty stands in for them.
struct Empty {};
template <class T> GO_FUNC Empty& empty(const T& owner) { return *(Empty*)&owner; }
GO_FUNC bool operator==(Empty, Empty) { return true; }

template <class T, i64 n> struct Array {
  T data[n];
  GO_FUNC T& operator[](i64 i) { return data[i]; }
  GO_FUNC const T& operator[](i64 i) const { return data[i]; }
};

template <class T, i64 n> GO_FUNC bool operator==(const Array<T, n>& a, const Array<T, n>& b) {
  for (i64 i = 0; i < n; i++)
    if (!(a[i] == b[i])) return false;
  return true;
}

template <class T> struct Slice {
  T* data;
  i64 len, cap;
  GO_FUNC T& operator[](i64 i) const { return data[i]; }
};

template <class... T> struct Tuple;
template <class A, class B> struct Tuple<A, B> { A v0; B v1; };

template <class To, class From> GO_FUNC To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Panics

// A Fault is a thread's panic: the number of the place, or 0, and the operands for its message.
struct Fault {
  u32 site;
  i64 a, b;
};

// report keeps the first fault of a launch in *first, which starts as zeros.
GO_FUNC void report(const Fault& fault, Fault* first) {
  if (__builtin_expect(fault.site == 0, true)) return;
#ifdef __CUDACC__
  if (*(volatile u32*)&first->site != 0 || atomicCAS(&first->site, 0u, fault.site) != 0) return;
#else
  if (!__sync_bool_compare_and_swap(&first->site, 0u, fault.site)) return;
#endif
  first->a = fault.a;
  first->b = fault.b;
}

// panics records a panic if bad is true, and returns bad.
GO_FUNC bool panics(Fault& fault, u32 site, bool bad, i64 a = 0, i64 b = 0) {
#ifdef GO_TRUSTED
  return false;  // for the library's own kernels
#elif defined(GO_BLOCK) && defined(__CUDACC__)
  // A kernel's thread has nothing to return to, and ending here keeps its fault out of the registers.
  if (__builtin_expect(bad, false)) {
    report({site, a, b}, (Fault*)fault.a);  // as go::device::run has set it
    asm volatile("exit;");
    __builtin_unreachable();
  }
#endif
  if (__builtin_expect(bad, false)) fault = {site, a, b};
  return bad;
}

GO_FUNC bool badIndex(Fault& fault, u32 site, i64 i, i64 len) { return panics(fault, site, u64(i) >= u64(len), i, len); }
GO_FUNC bool badBound(Fault& fault, u32 site, i64 i, i64 limit) { return panics(fault, site, u64(i) > u64(limit), i, limit); }

// Integers. The caller has checked for a zero divisor and a negative shift count.

template <int bytes> struct UnsignedOf { using type = u32; };
template <> struct UnsignedOf<8> { using type = u64; };
// Wrapping is the type in which T's arithmetic cannot overflow.
template <class T> using Wrapping = typename UnsignedOf<sizeof(T)>::type;
template <class T> constexpr bool isSigned = T(-1) < T(0);

// wrap cuts x down to a T. The empty asm keeps the arithmetic that made x in 32 bits, because
// NVIDIA's assembler (12.9 and 13.0 at least) widens the 16-bit negation of -32768 to +32768.
template <class T> GO_FUNC T wrap(Wrapping<T> x) {
#ifdef __CUDACC__
  if constexpr (sizeof(T) < 4) asm("" : "+r"(x));
#endif
  return T(x);
}

template <class T> GO_FUNC T add(T a, T b) { return wrap<T>(Wrapping<T>(a) + Wrapping<T>(b)); }
template <class T> GO_FUNC T sub(T a, T b) { return wrap<T>(Wrapping<T>(a) - Wrapping<T>(b)); }
template <class T> GO_FUNC T mul(T a, T b) { return wrap<T>(Wrapping<T>(a) * Wrapping<T>(b)); }
template <class T> GO_FUNC T neg(T a) { return sub(T(0), a); }
template <class T> GO_FUNC T div(T a, T b) { return isSigned<T> && b == T(-1) ? neg(a) : T(a / b); }
template <class T> GO_FUNC T rem(T a, T b) { return isSigned<T> && b == T(-1) ? T(0) : T(a % b); }
template <class T> GO_FUNC T shl(T a, u64 n) { return n < 8 * sizeof(T) ? T(Wrapping<T>(a) << n) : T(0); }
template <class T> GO_FUNC T shr(T a, u64 n) {
  return n < 8 * sizeof(T) ? T(a >> n) : isSigned<T> ? T(a >> (8 * sizeof(T) - 1)) : T(0);
}

// Floats

GO_FUNC bool signBit(f32 x) { return bitCast<i32>(x) < 0; }
GO_FUNC bool signBit(f64 x) { return bitCast<i64>(x) < 0; }
GO_FUNC f64 infinity() { return bitCast<f64>(0x7FF0000000000000ull); }
GO_FUNC bool isInf(f64 x) { return ::fabs(x) == infinity(); }
GO_FUNC bool isFinite(f64 x) { return ::fabs(x) < infinity(); }

template <class T> GO_FUNC T min(T a, T b) { return b < a ? b : a; }
template <class T> GO_FUNC T max(T a, T b) { return b > a ? b : a; }
#if __CUDA_ARCH__ >= 800
GO_FUNC f32 min(f32 a, f32 b) { asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
GO_FUNC f32 max(f32 a, f32 b) { asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
#else
GO_FUNC f32 min(f32 a, f32 b) { return a < b || a != a || (a == b && signBit(a)) ? a : b; }
GO_FUNC f32 max(f32 a, f32 b) { return a > b || a != a || (a == b && signBit(b)) ? a : b; }
#endif
GO_FUNC f64 min(f64 a, f64 b) { return a < b || a != a || (a == b && signBit(a)) ? a : b; }
GO_FUNC f64 max(f64 a, f64 b) { return a > b || a != a || (a == b && signBit(b)) ? a : b; }

// toInteger converts as Go does on amd64, where a NaN or a float that is out of range
// gives the lowest i32 or i64, and the other types are cut from those.
template <class T, class F> GO_FUNC T toInteger(F x) {
  constexpr F two31 = F(1u << 31), two63 = F(1ull << 63);
  if constexpr (sizeof(T) < 4 || (sizeof(T) == 4 && isSigned<T>)) {
    return T(x >= -two31 && x < two31 ? i32(x) : i32(1u << 31));
  } else if constexpr (sizeof(T) == 4 || isSigned<T>) {
    return T(x >= -two63 && x < two63 ? i64(x) : i64(1ull << 63));
  } else {
    return x < two63 ? u64(toInteger<i64>(x)) : u64(toInteger<i64>(x - two63)) | 1ull << 63;
  }
}

// Complex numbers. Go multiplies and divides those of either size in f64.

template <class To, class F> GO_FUNC To toComplex(Complex<F> z) { return {decltype(To::re)(z.re), decltype(To::re)(z.im)}; }
template <class F> GO_FUNC bool operator==(Complex<F> a, Complex<F> b) { return a.re == b.re && a.im == b.im; }
template <class F> GO_FUNC Complex<F> operator-(Complex<F> a) { return {-a.re, -a.im}; }
template <class F> GO_FUNC Complex<F> operator+(Complex<F> a, Complex<F> b) { return {a.re + b.re, a.im + b.im}; }
template <class F> GO_FUNC Complex<F> operator-(Complex<F> a, Complex<F> b) { return {a.re - b.re, a.im - b.im}; }
template <class F> GO_FUNC Complex<F> operator*(Complex<F> a, Complex<F> b) {
  return {F(f64(a.re) * b.re - f64(a.im) * b.im), F(f64(a.re) * b.im + f64(a.im) * b.re)};
}

// direction is 1 for an infinity and 0 for anything else, with the sign of x.
GO_FUNC f64 direction(f64 x) { return ::copysign(isInf(x) ? 1.0 : 0.0, x); }

// Division is Smith's algorithm, and then the rules of C99's annex G for infinities and zeros.
template <class F> GO_FUNC Complex<F> operator/(Complex<F> top, Complex<F> bottom) {
  const f64 a = top.re, b = top.im, c = bottom.re, d = bottom.im, inf = infinity();
  c128 q;
  if (::fabs(c) >= ::fabs(d)) {
    const f64 ratio = d / c, scale = c + ratio * d;
    q = {(a + b * ratio) / scale, (b - a * ratio) / scale};
  } else {
    const f64 ratio = c / d, scale = d + ratio * c;
    q = {(a * ratio + b) / scale, (b * ratio - a) / scale};
  }
  if (q.re != q.re && q.im != q.im) {
    if (c == 0 && d == 0 && (a == a || b == b)) {
      q = {::copysign(inf, c) * a, ::copysign(inf, c) * b};
    } else if ((isInf(a) || isInf(b)) && isFinite(c) && isFinite(d)) {
      q = {inf * (direction(a) * c + direction(b) * d), inf * (direction(b) * c - direction(a) * d)};
    } else if ((isInf(c) || isInf(d)) && isFinite(a) && isFinite(b)) {
      q = {0 * (a * direction(c) + b * direction(d)), 0 * (b * direction(c) - a * direction(d))};
    }
  }
  return toComplex<Complex<F>>(q);
}

// Slices. The caller has checked the bounds.

template <class T, i64 n> GO_FUNC Slice<T> whole(Array<T, n>& a) { return {a.data, n, n}; }
template <class T> GO_FUNC Slice<T> slice(Slice<T> s, i64 lo, i64 hi, i64 max) { return {s.data + lo, hi - lo, max - lo}; }
template <class T> GO_FUNC Slice<T> slice(Slice<T> s, i64 lo, i64 hi) { return slice(s, lo, hi, s.cap); }

template <i64 n, class T> GO_FUNC Array<T, n> toArray(Slice<T> s) {
  Array<T, n> a;
  for (i64 i = 0; i < n; i++) a[i] = s[i];
  return a;
}

template <class T> GO_FUNC i64 copy(Slice<T> dst, Slice<T> src) {
  const i64 n = go::min(dst.len, src.len);
  if (u64(dst.data) <= u64(src.data)) {
    for (i64 i = 0; i < n; i++) dst[i] = src[i];
  } else {
    for (i64 i = n - 1; i >= 0; i--) dst[i] = src[i];
  }
  return n;
}

template <class T> GO_FUNC void clear(Slice<T> s) {
  for (i64 i = 0; i < s.len; i++) s[i] = T{};
}

}  // namespace go

#include "go1_library.cuh"
#include "go1_atomic.cuh"
#include "go1_half.cuh"
