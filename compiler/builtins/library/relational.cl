// Relational functions, selection and shuffles. True is 1 in a scalar and -1 in a vector.

#set comparisons = isequal:== isnotequal:!= isgreater:> isgreaterequal:>= isless:< islessequal:<=

#family F:OPERATOR in comparisons, T in floats
int F(T x, T y) { return x OPERATOR y; }
#family F:OPERATOR in comparisons, T in floats, N in vectors
In F(Tn x, Tn y) { return x OPERATOR y; }

#family T in floats
U __magnitude_bits(T x) { return as_##U(x) & ~T_SIGN_BIT; }

// A driver that has not promised otherwise may assume that numbers are finite, so it gets bits.
#family F:OPERATOR:TEST in isnan:>:x!=x isinf:==:fabs(x)==INFINITY isfinite:<:fabs(x)<INFINITY, \
    T in floats
int F(T x)
{
#if T_KEEPS_SPECIALS && !FINITE && !RELAXED
    return TEST;
#else
    return __magnitude_bits(x) OPERATOR T_INFINITY_BITS;
#endif
}

#family T in floats
int isnormal(T x) { return isfinite(x) & (__magnitude_bits(x) >> T_FRACTION_BITS != 0); }
int signbit(T x) { return as_##I(x) < 0; }
int islessgreater(T x, T y) { return x < y | x > y; }
int isunordered(T x, T y) { return isnan(x) | isnan(y); }
int isordered(T x, T y) { return !isunordered(x, y); }

#family F in isnan isinf isfinite isnormal signbit, T in floats, N in vectors
In F(Tn x) { return (In)(LANES((I)-F(x.LANE))); }
#family F in islessgreater isordered isunordered, T in floats, N in vectors
In F(Tn x, Tn y) { return (In)(LANES((I)-F(x.LANE, y.LANE))); }

#family F:OPERATOR in any:| all:&, T in signed_integers, N in widths
int F(Tn x) { return (JOIN(OPERATOR, x.LANE)) < 0; }

#family T in numbers, N in widths
Tn bitselect(Tn zeros, Tn ones, Tn mask)
{
    Un base = as_##Un(zeros);
    return as_##Tn((Un)(base ^ (base ^ as_##Un(ones)) & as_##Un(mask)));
}

#family T in numbers, N in widths, CONDITION in In Un
Tn select(Tn no, Tn yes, CONDITION condition)
{
#if N == 1
    return condition ? yes : no;
#else
    return (Tn)(LANES((I)condition.LANE < 0 ? yes.LANE : no.LANE));
#endif
}

// The lane at `index` modulo the width, by a tree of selections that folds for a constant index.
#family T in numbers, N in 2 4 8 16
T __pick(Tn x, uint index)
{
#if N == 2
    return index & 1 ? x.hi : x.lo;
#else
    return __pick(index & N / 2 ? x.hi : x.lo, index);
#endif
}

#family T in numbers, M in 2 4 8 16, N in 2 4 8 16
Tn shuffle(T##M x, Un mask) { return (Tn)(LANES(__pick(x, (uint)mask.LANE))); }

Tn shuffle2(T##M x, T##M y, Un mask)
{
    return select(shuffle(x, mask), shuffle(y, mask), (mask & (U)M) != (U)0);
}
