// The device's side of printf. src/printf.rs describes the buffer, and joins these into a call.

// Reserves a record and returns the place of its arguments, or null if the buffer is full.
global uint *__print_begin(constant char *format, uint size)
{
    global uint *header = (global uint *)__ir_printf_buffer();
    uint room = header[1];
    // Once the buffer is full the count stops growing, so it cannot wrap around.
    uint start = __ir_atomic_load(header, 0u, memory_order_relaxed, memory_scope_device);
    if (start <= room)
        start = __ir_atomic_add(header, size, memory_order_relaxed, memory_scope_device);

    global uint *record = header + 2 + start / 4;
    if (start > room || size > room - start) {
        if (start < room && room - start >= 4)
            record[0] = 0;
        return 0;
    }
    record[0] = size;
    return __print_lane(record + 1, (ulong)format);
}

#family T in unsigned_integers
global uint *__print_lane(global uint *next, T bits)
{
    *next++ = (uint)bits;
#if T == ulong
    *next++ = (uint)(bits >> 32);
#endif
    return next;
}

#family T in numbers, N in widths
global uint *__print_argument(global uint *next, Tn value)
{
    *next++ = N | sizeof(T) << 8 | T_FLOAT << 16;
    LANES(next = __print_lane(next, as_##U(value.LANE)));
    return next;
}
