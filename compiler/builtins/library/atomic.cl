// Atomic functions: those of OpenCL C 1.x, and those of C11.

#family if VERSION >= 200
#define memory_order_relaxed 0
#define memory_order_acquire 2
#define memory_order_release 3
#define memory_order_acq_rel 4
#define memory_order_seq_cst 5
#define memory_scope_work_item 0
#define memory_scope_work_group 1
#define memory_scope_device 2
#define memory_scope_all_svm_devices 3
#define memory_scope_all_devices 3
#define memory_scope_sub_group 4
#define ATOMIC_FLAG_INIT 0

// The operations on plain integers, which all the forms below share.

#set atomic_integers = int uint long ulong
#set fetches = add sub and or xor min max

#family T in atomic_integers, SPACE in shared_spaces, F in fetches exchange
T __atomic_##F(volatile SPACE T *object, T value, int order, int scope)
{
#if F == sub
    return __ir_atomic_add(object, (T)-(U)value, order, scope);
#elif F != min && F != max
    return __ir_atomic_##F(object, value, order, scope);
#elif T_SIGNED
    return __ir_atomic_s##F(object, value, order, scope);
#else
    return __ir_atomic_u##F(object, value, order, scope);
#endif
}

// OpenCL C 1.x. Only the names that start with `atom_` have 64-bit forms.

#set legacy = atomic_:int atomic_:uint atom_:int atom_:uint atom_:long atom_:ulong
#set scoped_spaces = global:memory_scope_device local:memory_scope_work_group \
    generic:memory_scope_device

#family PREFIX:T in legacy, SPACE:SCOPE in scoped_spaces, F in fetches if T_BITS == 32 || ATOMICS64
T PREFIX##F(volatile SPACE T *object, T value)
{
    return __atomic_##F(object, value, memory_order_relaxed, SCOPE);
}

#family PREFIX:T in legacy, SPACE:SCOPE in scoped_spaces if T_BITS == 32 || ATOMICS64
T PREFIX##inc(volatile SPACE T *object) { return PREFIX##add(object, (T)1); }
T PREFIX##dec(volatile SPACE T *object) { return PREFIX##sub(object, (T)1); }

T PREFIX##xchg(volatile SPACE T *object, T value)
{
    return __atomic_exchange(object, value, memory_order_relaxed, SCOPE);
}

T PREFIX##cmpxchg(volatile SPACE T *object, T expected, T desired)
{
    return __ir_atomic_compare_exchange(object, expected, desired, memory_order_relaxed, SCOPE);
}

#family SPACE in shared_spaces
float atomic_xchg(volatile SPACE float *object, float value)
{
    return as_float(atomic_xchg((volatile SPACE uint *)object, as_uint(value)));
}

// C11, with every argument given.

#set atomics = atomic_integers float double

#family T in atomics, SPACE in shared_spaces if VERSION >= 200
void atomic_init(volatile SPACE atomic_##T *object, T value)
{
    *(volatile SPACE T *)object = value;
}

void atomic_store_explicit(volatile SPACE atomic_##T *object, T value, int order, int scope)
{
    __ir_atomic_store((volatile SPACE U *)object, as_##U(value), order, scope);
}

T atomic_load_explicit(volatile SPACE atomic_##T *object, int order, int scope)
{
    return as_##T(__ir_atomic_load((volatile SPACE U *)object, (U)0, order, scope));
}

T atomic_exchange_explicit(volatile SPACE atomic_##T *object, T value, int order, int scope)
{
    return as_##T(__atomic_exchange((volatile SPACE U *)object, as_##U(value), order, scope));
}

#family T in atomic_integers, SPACE in shared_spaces, F in fetches if VERSION >= 200
T atomic_fetch_##F##_explicit(volatile SPACE atomic_##T *object, T value, int order, int scope)
{
    return __atomic_##F((volatile SPACE T *)object, value, order, scope);
}

#family T in float double, SPACE in shared_spaces, F in add min max if VERSION >= 200
T atomic_fetch_##F##_explicit(volatile SPACE atomic_##T *object, T value, int order, int scope)
{
#if F == add && T_ATOMIC_ADD
    return __ir_atomic_fadd((volatile SPACE T *)object, value, order, scope);
#else
    volatile SPACE U *bits = (volatile SPACE U *)object;
    U expected, found = __ir_atomic_load(bits, (U)0, memory_order_relaxed, scope);
    do {
        expected = found;
#if F == add
        T result = as_##T(expected) + value;
#else
        T result = f##F(as_##T(expected), value);
#endif
        found = __ir_atomic_compare_exchange(bits, expected, as_##U(result), order, scope);
    } while (found != expected);
    return as_##T(found);
#endif
}

#family T in float double, SPACE in shared_spaces if VERSION >= 200
T atomic_fetch_sub_explicit(volatile SPACE atomic_##T *object, T value, int order, int scope)
{
    return atomic_fetch_add_explicit(object, -value, order, scope);
}

#family T in atomics, SPACE in shared_spaces, OTHER in writable_spaces, \
    F in atomic_compare_exchange_strong atomic_compare_exchange_weak if VERSION >= 200
bool F##_explicit(volatile SPACE atomic_##T *object, OTHER T *expected, T desired, int success,
                  int failure, int scope)
{
    bool both = success == memory_order_release && failure == memory_order_acquire;
    int order = both ? memory_order_acq_rel : max(success, failure);
    U wanted = as_##U(*expected);
    U found = __ir_atomic_compare_exchange((volatile SPACE U *)object, wanted, as_##U(desired),
                                           order, scope);
    if (found != wanted)
        *expected = as_##T(found);
    return found == wanted;
}

bool F##_explicit(volatile SPACE atomic_##T *object, OTHER T *expected, T desired, int success,
                  int failure)
{
    return F##_explicit(object, expected, desired, success, failure, memory_scope_device);
}

bool F(volatile SPACE atomic_##T *object, OTHER T *expected, T desired)
{
    return F##_explicit(object, expected, desired, memory_order_seq_cst, memory_order_seq_cst);
}

#family SPACE in shared_spaces if VERSION >= 200
bool atomic_flag_test_and_set_explicit(volatile SPACE atomic_int *flag, int order, int scope)
{
    return atomic_exchange_explicit(flag, 1, order, scope) != 0;
}

void atomic_flag_clear_explicit(volatile SPACE atomic_int *flag, int order, int scope)
{
    atomic_store_explicit(flag, 0, order, scope);
}

// C11, with the scope or the order left out.

#set with_value = atomic_exchange:T atomic_store:void atomic_fetch_add:T atomic_fetch_sub:T \
    atomic_fetch_min:T atomic_fetch_max:T atomic_fetch_and:T atomic_fetch_or:T atomic_fetch_xor:T

#family F:RESULT in with_value, T in atomics, SPACE in shared_spaces \
    if VERSION >= 200 && !T_FLOAT || VERSION >= 200 && F != atomic_fetch_and \
    && F != atomic_fetch_or && F != atomic_fetch_xor
RESULT F##_explicit(volatile SPACE atomic_##T *object, T value, int order)
{
    return F##_explicit(object, value, order, memory_scope_device);
}

RESULT F(volatile SPACE atomic_##T *object, T value)
{
    return F##_explicit(object, value, memory_order_seq_cst);
}

#family F:T:RESULT in atomic_flag_test_and_set:int:bool atomic_flag_clear:int:void \
    atomic_load:int:T atomic_load:uint:T atomic_load:long:T atomic_load:ulong:T \
    atomic_load:float:T atomic_load:double:T, SPACE in shared_spaces if VERSION >= 200
RESULT F##_explicit(volatile SPACE atomic_##T *object, int order)
{
    return F##_explicit(object, order, memory_scope_device);
}

RESULT F(volatile SPACE atomic_##T *object)
{
    return F##_explicit(object, memory_order_seq_cst);
}
