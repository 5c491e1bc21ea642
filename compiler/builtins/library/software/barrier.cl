// Barriers that count their sub-groups, for drivers that run those in turn on one thread and switch
// at each barrier. The lanes of a sub-group load together and store together, so they count as one.
// The three counts are of the sub-groups that have not ended, of those that wait, and of the
// barriers that all have passed.

void __enrol(volatile local uint *running)
{
    volatile local uint *waiting = running + 1, *passed = running + 2;
    *running = *waiting = *passed = 0;
    __ir_barrier((uint)CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    ++*running;
    __ir_barrier((uint)CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
}

void __arrive(volatile local uint *running, uint flags, int scope)
{
    volatile local uint *waiting = running + 1, *passed = running + 2;
    uint before = *passed;
    ++*waiting;
    do {
        if (*waiting >= *running) {
            *waiting = 0;
            *passed = before + 1;
        }
        __ir_barrier(flags, scope);
    } while (*passed == before);
}

// lavapipe abandons a work-group once any of its sub-groups has ended.
void __retire(volatile local uint *running)
{
    --*running;
    do
        __ir_barrier((uint)CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    while (*running != 0);
}
