// Compiler hints that keep the common case in registers and the rare case out of line.
#ifndef NFSXDR_XDR_INTERNAL_INLINING_H_
#define NFSXDR_XDR_INTERNAL_INLINING_H_

// Forced inlining only slows an unoptimised build down.
#ifdef __OPTIMIZE__
#define NFSXDR_INLINE [[gnu::always_inline]] inline
#define NFSXDR_INLINE_LAMBDA __attribute__((always_inline))
#else
#define NFSXDR_INLINE inline
#define NFSXDR_INLINE_LAMBDA
#endif

#define NFSXDR_NOINLINE [[gnu::noinline]]
#define NFSXDR_COLD [[gnu::noinline, gnu::cold]]
#define NFSXDR_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define NFSXDR_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)

namespace nfsxdr::internal {

// Call it on the way to a fallback. The compiler then lays out every test that leads there as
// unlikely, yet does not build the fallback itself for size, as it would if that were cold.
NFSXDR_COLD inline void Rarely() { asm volatile(""); }

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_INLINING_H_
