// Reductions, scans and broadcasts across a sub-group or a work-group.

#set arithmetic = add mul min max
#set bitwise = and or xor

// Each operation, and the value that it leaves unchanged.

#family OPERATION:OPERATOR:IDENTITY in add:+:0 mul:*:1 and:&:-1 or:|:0 xor:^:0, T in numbers \
    if !T_FLOAT || OPERATION == add || OPERATION == mul
T __combine_##OPERATION(T x, T y) { return x OPERATOR y; }
T __identity_##OPERATION(T x) { return IDENTITY; }

#family OPERATION:LIMIT:INFINITE in min:T_MAX:INFINITY max:T_MIN:-INFINITY, T in numbers
T __combine_##OPERATION(T x, T y) { return OPERATION(x, y); }

T __identity_##OPERATION(T x)
{
#if T_FLOAT
    return INFINITE;
#else
    return LIMIT;
#endif
}

#set reductions = arithmetic bitwise

#family OPERATION in reductions, T in numbers if !T_FLOAT || OPERATION != and && OPERATION != or \
    && OPERATION != xor

// The inclusive scan of a sub-group whose work-items are all active.
T __scan_##OPERATION(T x)
{
    __attribute__((opencl_unroll_hint))
    for (uint distance = 1; distance < SUB_GROUP_SIZE; distance *= 2) {
        T earlier = sub_group_shuffle_up(x, distance);
        x = get_sub_group_local_id() >= distance ? __combine_##OPERATION(earlier, x) : x;
    }
    return x;
}

// Turns an inclusive scan into an exclusive one.
T __shift_##OPERATION(T scan)
{
    T earlier = sub_group_shuffle_up(scan, 1u);
    return get_sub_group_local_id() ? earlier : __identity_##OPERATION(scan);
}

// Combines the active work-items whose lanes are in [first, end).
T __gather_##OPERATION(T x, uint first, uint end)
{
    uint4 active = sub_group_ballot(1);
    T result = __identity_##OPERATION(x);
    for (uint lane = 0; lane < SUB_GROUP_SIZE; lane++) {
        T other = sub_group_shuffle(x, lane);
        bool counts = sub_group_ballot_bit_extract(active, lane) & lane >= first & lane < end;
        result = counts ? __combine_##OPERATION(result, other) : result;
    }
    return result;
}

T sub_group_non_uniform_reduce_##OPERATION(T x) { return __gather_##OPERATION(x, 0u, ~0u); }

T sub_group_non_uniform_scan_inclusive_##OPERATION(T x)
{
    return __gather_##OPERATION(x, 0u, get_sub_group_local_id() + 1);
}

T sub_group_non_uniform_scan_exclusive_##OPERATION(T x)
{
    return __gather_##OPERATION(x, 0u, get_sub_group_local_id());
}

T sub_group_clustered_reduce_##OPERATION(T x, uint cluster)
{
    uint first = get_sub_group_local_id() & -cluster;
    return __gather_##OPERATION(x, first, first + cluster);
}

// Combines the totals of the first `count` sub-groups, given each one's inclusive scan.
T __totals_##OPERATION(T scan, uint count)
{
    local T *totals = __collective_scratch_##T();
    if (get_sub_group_local_id() == get_sub_group_size() - 1)
        totals[get_sub_group_id()] = scan;
    barrier((uint)CLK_LOCAL_MEM_FENCE);
    T result = __identity_##OPERATION(scan);
    for (uint index = 0; index < count; index++)
        result = __combine_##OPERATION(result, totals[index]);
    barrier((uint)CLK_LOCAL_MEM_FENCE);
    return result;
}

#family OPERATION in add min max, T in numbers
T sub_group_scan_inclusive_##OPERATION(T x) { return __scan_##OPERATION(x); }
T sub_group_scan_exclusive_##OPERATION(T x) { return __shift_##OPERATION(__scan_##OPERATION(x)); }

T sub_group_reduce_##OPERATION(T x)
{
    return sub_group_shuffle(__scan_##OPERATION(x), get_sub_group_size() - 1);
}

#set collected = int uint long ulong floats

#family T in numbers
local T *__collective_scratch_##T(void)
{
    local T scratch[MAX_WORK_GROUP_SIZE / SUB_GROUP_SIZE];
    return scratch;
}

#family OPERATION in reductions, T in collected if VERSION >= 200 && !T_FLOAT \
    || VERSION >= 200 && OPERATION != and && OPERATION != or && OPERATION != xor
T work_group_reduce_##OPERATION(T x)
{
    return __totals_##OPERATION(__scan_##OPERATION(x), get_num_sub_groups());
}

T work_group_scan_inclusive_##OPERATION(T x)
{
    T scan = __scan_##OPERATION(x);
    return __combine_##OPERATION(__totals_##OPERATION(scan, get_sub_group_id()), scan);
}

T work_group_scan_exclusive_##OPERATION(T x)
{
    T scan = __scan_##OPERATION(x), within = __shift_##OPERATION(scan);
    return __combine_##OPERATION(__totals_##OPERATION(scan, get_sub_group_id()), within);
}

#family T in collected if VERSION >= 200
T work_group_broadcast(T value, ulong x) { return work_group_broadcast(value, x, 0ul, 0ul); }
T work_group_broadcast(T value, ulong x, ulong y) { return work_group_broadcast(value, x, y, 0ul); }

T work_group_broadcast(T value, ulong x, ulong y, ulong z)
{
    local T *shared = __collective_scratch_##T();
    if (get_local_id(0u) == x & get_local_id(1u) == y & get_local_id(2u) == z)
        *shared = value;
    barrier((uint)CLK_LOCAL_MEM_FENCE);
    value = *shared;
    barrier((uint)CLK_LOCAL_MEM_FENCE);
    return value;
}

// The logical forms are the bitwise ones, on zero and one.

#family if VERSION >= 200
int work_group_all(int vote) { return work_group_reduce_logical_and(vote); }
int work_group_any(int vote) { return work_group_reduce_logical_or(vote); }

#set forms = reduce scan_inclusive scan_exclusive

#family FORM in forms, OPERATION in bitwise if VERSION >= 200
int work_group_##FORM##_logical_##OPERATION(int vote)
{
    return work_group_##FORM##_##OPERATION((int)(vote != 0)) & 1;
}

#family FORM in forms, OPERATION in bitwise
int sub_group_non_uniform_##FORM##_logical_##OPERATION(int vote)
{
    return sub_group_non_uniform_##FORM##_##OPERATION((int)(vote != 0)) & 1;
}

#family OPERATION in bitwise
int sub_group_clustered_reduce_logical_##OPERATION(int vote, uint cluster)
{
    return sub_group_clustered_reduce_##OPERATION((int)(vote != 0), cluster) & 1;
}
