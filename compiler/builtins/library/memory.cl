// Vector loads and stores, asynchronous copies and prefetch.

#family T in numbers, N in vectors, SPACE in spaces
Tn vload##N(ulong offset, const SPACE T *pointer)
{
    pointer += offset * N;
    return (Tn)(LANES(pointer[LANE]));
}

#family T in numbers, N in vectors, SPACE in writable_spaces
void vstore##N(Tn value, ulong offset, SPACE T *pointer)
{
    pointer += offset * N;
    LANES(pointer[LANE] = value.LANE);
}

// The forms with an `a` are aligned like vectors, so three lanes take the room of four.

#family FORM in vload_half vloada_half, N in widths, SPACE in spaces
floatn FORM##N(ulong offset, const SPACE half *pointer)
{
#if FORM == vloada_half || N == 1
    ushortn bits = ((const SPACE ushortn *)pointer)[offset];
#else
    ushortn bits = vload##N(offset, (const SPACE ushort *)pointer);
#endif
    return (floatn)(LANES(__half_value(bits.LANE)));
}

#family FORM in vstore_half vstorea_half, N in widths, MODE:DIRECTION in "":__NEAREST roundings, \
    T in float double, SPACE in writable_spaces
void FORM##N##MODE(Tn value, ulong offset, SPACE half *pointer)
{
    ushortn bits = (ushortn)(LANES(__half_bits(value.LANE, DIRECTION)));
#if FORM == vstorea_half && N == 3
    vstore3(bits, 0ul, (SPACE ushort *)pointer + 4 * offset);
#elif FORM == vstorea_half || N == 1
    ((SPACE ushortn *)pointer)[offset] = bits;
#else
    vstore##N(bits, offset, (SPACE ushort *)pointer);
#endif
}

#family T in numbers, N in widths
void prefetch(const global Tn *pointer, ulong count) {}

// A work-group makes an asynchronous copy at once, each work-item taking its share. Waiting for
// it is a barrier.

#family T in numbers, N in widths, TO:FROM in local:global global:local
event_t async_work_group_copy(TO Tn *target, const FROM Tn *source, ulong count, event_t event)
{
    return async_work_group_strided_copy(target, source, count, 1ul, event);
}

event_t async_work_group_strided_copy(TO Tn *target, const FROM Tn *source, ulong count,
                                      ulong stride, event_t event)
{
#if N == 3
    return async_work_group_strided_copy((TO U##4 *)target, (const FROM U##4 *)source, count,
                                         stride, event);
#else
    // One side is in local memory, so the count is small.
    for (uint index = __local_index(); index < (uint)count; index += __local_count())
#if TO == local
        ((TO Un *)target)[index] = ((const FROM Un *)source)[index * stride];
#else
        ((TO Un *)target)[index * stride] = ((const FROM Un *)source)[index];
#endif
    return event;
#endif
}

#family TO:FROM in local:global global:local
event_t async_work_group_copy_2D2D(TO void *target, ulong target_offset, const FROM void *source,
                                   ulong source_offset, ulong element_size, ulong columns,
                                   ulong rows, ulong source_row, ulong target_row, event_t event)
{
    return async_work_group_copy_3D3D(target, target_offset, source, source_offset, element_size,
                                      columns, rows, 1ul, source_row, 0ul, target_row, 0ul, event);
}

event_t async_work_group_copy_3D3D(TO void *target, ulong target_offset, const FROM void *source,
                                   ulong source_offset, ulong element_size, ulong columns,
                                   ulong rows, ulong planes, ulong source_row, ulong source_plane,
                                   ulong target_row, ulong target_plane, event_t event)
{
    uint row_bytes = columns * element_size, bytes = row_bytes * rows * planes;
    for (uint index = __local_index(); index < bytes; index += __local_count()) {
        uint byte = index % row_bytes, line = index / row_bytes;
        uint row = line % (uint)rows, plane = line / (uint)rows;
        ulong from = (source_offset + row * source_row + plane * source_plane) * element_size;
        ulong to = (target_offset + row * target_row + plane * target_plane) * element_size;
        ((TO uchar *)target)[to + byte] = ((const FROM uchar *)source)[from + byte];
    }
    return event;
}

#family SPACE in private generic
void wait_group_events(int count, SPACE event_t *events)
{
    barrier((uint)(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE));
}
