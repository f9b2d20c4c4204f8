// Go's packages math, math/bits, math/cmplx and cmp. This is a part of go1.cuh.
#pragma once

namespace go {

namespace math {

// These give Go's bits, except for those of a NaN.

GO_FUNC u32 Float32bits(f32 x) { return bitCast<u32>(x); }
GO_FUNC u64 Float64bits(f64 x) { return bitCast<u64>(x); }
GO_FUNC f32 Float32frombits(u32 bits) { return bitCast<f32>(bits); }
GO_FUNC f64 Float64frombits(u64 bits) { return bitCast<f64>(bits); }
GO_FUNC f64 NaN() { return bitCast<f64>(0x7FF8000000000001ull); }
GO_FUNC f64 Inf(i64 sign) { return sign >= 0 ? infinity() : -infinity(); }
GO_FUNC bool IsNaN(f64 x) { return x != x; }
GO_FUNC bool IsInf(f64 x, i64 sign) { return (sign >= 0 && x == infinity()) || (sign <= 0 && x == -infinity()); }
GO_FUNC bool Signbit(f64 x) { return signBit(x); }
GO_FUNC f64 Copysign(f64 x, f64 sign) { return ::copysign(x, sign); }
GO_FUNC f64 FMA(f64 x, f64 y, f64 z) { return ::fma(x, y, z); }
GO_FUNC f64 Dim(f64 x, f64 y) { return x - y <= 0 ? 0 : x - y; }
GO_FUNC f64 Max(f64 x, f64 y) { return IsInf(x, 1) || IsInf(y, 1) ? infinity() : go::max(x, y); }
GO_FUNC f64 Min(f64 x, f64 y) { return IsInf(x, -1) || IsInf(y, -1) ? -infinity() : go::min(x, y); }
GO_FUNC f64 Mod(f64 x, f64 y) { return ::fmod(x, y); }
GO_FUNC f64 Remainder(f64 x, f64 y) { return ::remainder(x, y); }
GO_FUNC f64 Nextafter(f64 x, f64 y) { return x == y ? x : ::nextafter(x, y); }
GO_FUNC f32 Nextafter32(f32 x, f32 y) { return x == y ? x : ::nextafterf(x, y); }
GO_FUNC f64 Ldexp(f64 x, i64 exp) { return ::ldexp(x, i32(go::max(go::min(exp, 4096LL), -4096LL))); }
GO_FUNC f64 Logb(f64 x) { return ::logb(x); }
GO_FUNC i64 Ilogb(f64 x) { return x == 0 ? -2147483648LL : isFinite(x) ? ::ilogb(x) : 2147483647; }
GO_FUNC Tuple<f64, f64> Modf(f64 x) { return {::trunc(x), ::copysign(x - ::trunc(x), x)}; }
GO_FUNC Tuple<f64, i64> Frexp(f64 x) {
  i32 exp = 0;
  const f64 fraction = isFinite(x) ? ::frexp(x, &exp) : x;
  return {fraction, exp};
}

// Sqrt32(x) is float32(math.Sqrt(float64(x))), and so on.
#define GO_EXACT(name, c)                      \
  GO_FUNC f64 name(f64 x) { return ::c(x); } \
  GO_FUNC f32 name##32(f32 x) { return ::c##f(x); }
GO_EXACT(Abs, fabs)
GO_EXACT(Ceil, ceil)
GO_EXACT(Floor, floor)
GO_EXACT(Round, round)
GO_EXACT(RoundToEven, rint)
GO_EXACT(Sqrt, sqrt)
GO_EXACT(Trunc, trunc)
#undef GO_EXACT

// These have Go's special cases. Their last bits may differ, as Go's do between processors.

#define GO_CLOSE(name, c) \
  GO_FUNC f64 name(f64 x) { return ::c(x); }
GO_CLOSE(Acos, acos)
GO_CLOSE(Acosh, acosh)
GO_CLOSE(Asin, asin)
GO_CLOSE(Asinh, asinh)
GO_CLOSE(Atan, atan)
GO_CLOSE(Atanh, atanh)
GO_CLOSE(Cbrt, cbrt)
GO_CLOSE(Cos, cos)
GO_CLOSE(Cosh, cosh)
GO_CLOSE(Erf, erf)
GO_CLOSE(Erfc, erfc)
GO_CLOSE(Exp, exp)
GO_CLOSE(Exp2, exp2)
GO_CLOSE(Expm1, expm1)
GO_CLOSE(Gamma, tgamma)
GO_CLOSE(Log, log)
GO_CLOSE(Log10, log10)
GO_CLOSE(Log1p, log1p)
GO_CLOSE(Log2, log2)
GO_CLOSE(Sin, sin)
GO_CLOSE(Sinh, sinh)
GO_CLOSE(Tan, tan)
GO_CLOSE(Tanh, tanh)
#undef GO_CLOSE
GO_FUNC f64 Atan2(f64 y, f64 x) { return ::atan2(y, x); }
GO_FUNC f64 Hypot(f64 x, f64 y) { return ::hypot(x, y); }
GO_FUNC f64 Pow(f64 x, f64 y) { return y == 1 ? x : y == 2 ? x * x : ::pow(x, y); }
GO_FUNC Tuple<f64, f64> Sincos(f64 x) {
  Tuple<f64, f64> both;
  ::sincos(x, &both.v0, &both.v1);
  return both;
}

}  // namespace math

namespace cmplx {

GO_FUNC c128 Inf() { return {infinity(), infinity()}; }
GO_FUNC c128 NaN() { return {math::NaN(), math::NaN()}; }
GO_FUNC bool IsInf(c128 z) { return isInf(z.re) || isInf(z.im); }
GO_FUNC bool IsNaN(c128 z) { return !IsInf(z) && !(z == z); }
GO_FUNC c128 Conj(c128 z) { return {z.re, -z.im}; }
GO_FUNC f64 Abs(c128 z) { return math::Hypot(z.re, z.im); }
GO_FUNC f64 Phase(c128 z) { return math::Atan2(z.im, z.re); }
GO_FUNC Tuple<f64, f64> Polar(c128 z) { return {Abs(z), Phase(z)}; }
GO_FUNC c128 Log(c128 z) { return {math::Log(Abs(z)), Phase(z)}; }
GO_FUNC c128 Rect(f64 r, f64 angle) {
  const auto unit = math::Sincos(angle);
  return {r * unit.v1, r * unit.v0};
}
GO_FUNC c128 Exp(c128 z) {
  if (z.im == 0 && !(z.re < infinity())) return z;
  if (isInf(z.re) && !isFinite(z.im)) return z.re < 0 ? c128{0, ::copysign(0.0, z.im)} : c128{z.re, math::NaN()};
  return Rect(math::Exp(z.re), z.im);
}

}  // namespace cmplx

namespace bits {

template <class U> constexpr int width = 8 * sizeof(U);

#ifdef __CUDACC__
template <class U> GO_FUNC i64 Len(U x) { return sizeof(U) == 8 ? 64 - __clzll(x) : 32 - __clz(x); }
template <class U> GO_FUNC i64 OnesCount(U x) { return sizeof(U) == 8 ? __popcll(x) : __popc(x); }
template <class U> GO_FUNC U Reverse(U x) { return sizeof(U) == 8 ? __brevll(x) : __brev(x) >> ((32 - width<U>) & 31); }
GO_FUNC Tuple<u64, u64> Mul(u64 x, u64 y) { return {__umul64hi(x, y), x * y}; }
#else
template <class U> GO_FUNC i64 Len(U x) { return x == 0 ? 0 : 64 - __builtin_clzll(x); }
template <class U> GO_FUNC i64 OnesCount(U x) { return __builtin_popcountll(x); }
template <class U> GO_FUNC U Reverse(U x) {
  U reversed = 0;
  for (int i = 0; i < width<U>; i++) reversed = U(reversed << 1 | (x >> i & 1));
  return reversed;
}
GO_FUNC Tuple<u64, u64> Mul(u64 x, u64 y) { return {u64((unsigned __int128)x * y >> 64), x * y}; }
#endif
GO_FUNC Tuple<u32, u32> Mul(u32 x, u32 y) { return {u32(u64(x) * y >> 32), x * y}; }

template <class U> GO_FUNC i64 LeadingZeros(U x) { return width<U> - Len(x); }
template <class U> GO_FUNC i64 TrailingZeros(U x) { return OnesCount(U(~x & (x - 1))); }
template <class U> GO_FUNC U RotateLeft(U x, i64 k) {
  const u32 n = u32(k) % width<U>;
  return U(Wrapping<U>(x) << n | x >> (0u - n) % width<U>);
}
template <class U> GO_FUNC U ReverseBytes(U x) {
  U reversed = 0;
  for (int i = 0; i < width<U>; i += 8) reversed = U(reversed << 8 | u8(x >> i));
  return reversed;
}

// A carry or borrow is worked out from the top bits of the operands and the result.
template <class U> GO_FUNC Tuple<U, U> Add(U x, U y, U carry) {
  const U sum = x + y + carry;
  return {sum, ((x & y) | ((x ^ y) & ~sum)) >> (width<U> - 1)};
}
template <class U> GO_FUNC Tuple<U, U> Sub(U x, U y, U borrow) {
  const U difference = x - y - borrow;
  return {difference, ((~x & y) | (~(x ^ y) & difference)) >> (width<U> - 1)};
}

// Div needs high < y, which the caller has checked.
GO_FUNC Tuple<u32, u32> Div(u32 high, u32 low, u32 y) {
  const u64 x = u64(high) << 32 | low;
  return {u32(x / y), u32(x % y)};
}
GO_FUNC Tuple<u64, u64> Div(u64 high, u64 low, u64 y) {
  if (high == 0) return {low / y, low % y};
  for (int i = 0; i < 64; i++) {  // long division, in which the quotient takes the place of low
    const bool carried = high >> 63;
    high = high << 1 | low >> 63;
    low <<= 1;
    if (carried || high >= y) high -= y, low |= 1;
  }
  return {low, high};
}
template <class U> GO_FUNC U Rem(U high, U low, U y) { return Div(U(high % y), low, y).v1; }

}  // namespace bits

namespace cmp {

template <class T> GO_FUNC bool Less(T x, T y) { return x < y || (x != x && y == y); }
template <class T> GO_FUNC i64 Compare(T x, T y) { return Less(x, y) ? -1 : Less(y, x) ? 1 : 0; }
template <class T> GO_FUNC T Or(T x) { return x == T{} ? T{} : x; }
template <class T, class... Rest> GO_FUNC T Or(T x, T next, Rest... rest) { return x == T{} ? Or(next, rest...) : x; }

}  // namespace cmp

}  // namespace go
