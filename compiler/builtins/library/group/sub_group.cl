// Sub-group queries, shuffles, ballots and votes.

uint get_max_sub_group_size(void) { return min((uint)SUB_GROUP_SIZE, __enqueued_local_count()); }
uint get_num_sub_groups(void) { return (__local_count() + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE; }
uint get_sub_group_id(void) { return __ir_sub_group_id(); }
uint get_sub_group_local_id(void) { return __ir_sub_group_local_id(); }

uint get_enqueued_num_sub_groups(void)
{
    return (__enqueued_local_count() + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE;
}

uint get_sub_group_size(void)
{
    return min((uint)SUB_GROUP_SIZE, __local_count() - get_sub_group_id() * SUB_GROUP_SIZE);
}

uint __enqueued_local_count(void)
{
    uint plane = __ir_enqueued_local_size(0u) * __ir_enqueued_local_size(1u);
    return plane * __ir_enqueued_local_size(2u);
}

void sub_group_barrier(uint flags) { __ir_sub_group_barrier(flags, memory_scope_sub_group); }
void sub_group_barrier(uint flags, int scope) { __ir_sub_group_barrier(flags, scope); }

#family T in numbers
T sub_group_shuffle(T x, uint lane)
{
#if T_BITS == 64
    uint2 words = as_uint2(x);
    return as_##T((uint2)(sub_group_shuffle(words.x, lane), sub_group_shuffle(words.y, lane)));
#else
    return as_##T((U)__ir_sub_group_shuffle((uint)as_##U(x), lane % SUB_GROUP_SIZE));
#endif
}

T sub_group_shuffle_xor(T x, uint mask)
{
    return sub_group_shuffle(x, get_sub_group_local_id() ^ mask);
}

T sub_group_shuffle_up(T x, uint by) { return sub_group_shuffle(x, get_sub_group_local_id() - by); }

T sub_group_shuffle_down(T x, uint by)
{
    return sub_group_shuffle(x, get_sub_group_local_id() + by);
}

T sub_group_broadcast_first(T x) { return sub_group_shuffle(x, __first_active_lane()); }

int sub_group_non_uniform_all_equal(T x)
{
    return sub_group_all(x == sub_group_broadcast_first(x));
}

T sub_group_rotate(T x, int by)
{
    int size = get_max_sub_group_size();
    return sub_group_shuffle(x, (uint)(((int)get_sub_group_local_id() + by % size + size) % size));
}

T sub_group_clustered_rotate(T x, int by, uint cluster)
{
    uint lane = get_sub_group_local_id();
    return sub_group_shuffle(x, lane & -cluster | (lane + by) & (cluster - 1));
}

#family F in sub_group_broadcast sub_group_non_uniform_broadcast, T in numbers, N in widths
Tn F(Tn x, uint lane) { return (Tn)(LANES(sub_group_shuffle(x.LANE, lane))); }

#family
// The mask of the lanes below `count`.
uint4 __lanes_below(uint count)
{
    int4 bits = (int)count - (int4)(0, 32, 64, 96);
    return bits >= 32 ? (uint4)~0u : bits > 0 ? ((uint4)1u << as_uint4(bits)) - 1u : (uint4)0u;
}

uint4 __possible_lanes(void) { return __lanes_below(get_max_sub_group_size()); }
uint4 __all_lanes(void) { return __lanes_below(get_sub_group_size()); }

uint __count_lanes(uint4 mask)
{
    uint4 counts = popcount(mask);
    return counts.x + counts.y + counts.z + counts.w;
}

uint __lowest_lane(uint4 mask)
{
    uint word = mask.x ? 0 : mask.y ? 1 : mask.z ? 2 : 3;
    return 32 * word + __trailing_zeros(__pick(mask, word));
}

uint __first_active_lane(void) { return __lowest_lane(sub_group_ballot(1)); }

// The mask tells the compiler which words are always zero.
uint4 sub_group_ballot(int vote)
{
    return __ir_sub_group_ballot(vote) & __lanes_below((uint)SUB_GROUP_SIZE);
}

int sub_group_ballot_bit_extract(uint4 mask, uint lane)
{
    return __pick(mask, lane / 32) >> lane & 1;
}

int sub_group_inverse_ballot(uint4 mask)
{
    return sub_group_ballot_bit_extract(mask, get_sub_group_local_id());
}

uint sub_group_ballot_bit_count(uint4 mask) { return __count_lanes(mask & __possible_lanes()); }

uint sub_group_ballot_inclusive_scan(uint4 mask)
{
    return __count_lanes(mask & get_sub_group_le_mask());
}

uint sub_group_ballot_exclusive_scan(uint4 mask)
{
    return __count_lanes(mask & get_sub_group_lt_mask());
}

uint sub_group_ballot_find_lsb(uint4 mask) { return __lowest_lane(mask & __possible_lanes()); }

uint sub_group_ballot_find_msb(uint4 mask)
{
    return 127 - __lowest_lane(bit_reverse(mask & __possible_lanes()).wzyx);
}

uint4 get_sub_group_lt_mask(void) { return __lanes_below(get_sub_group_local_id()); }
uint4 get_sub_group_le_mask(void) { return __lanes_below(get_sub_group_local_id() + 1); }
uint4 get_sub_group_eq_mask(void) { return get_sub_group_le_mask() ^ get_sub_group_lt_mask(); }
uint4 get_sub_group_ge_mask(void) { return __all_lanes() ^ get_sub_group_lt_mask(); }
uint4 get_sub_group_gt_mask(void) { return __all_lanes() ^ get_sub_group_le_mask(); }

int sub_group_elect(void) { return get_sub_group_local_id() == __first_active_lane(); }

#family PREFIX in sub_group sub_group_non_uniform
int PREFIX##_all(int vote) { return !PREFIX##_any(!vote); }

int PREFIX##_any(int vote)
{
    uint4 mask = sub_group_ballot(vote);
    return (mask.x | mask.y | mask.z | mask.w) != 0;
}
