// Work-item functions, barriers and fences.

#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define CLK_IMAGE_MEM_FENCE 4

#family F:QUERY in get_global_id:global_id get_local_id:local_id get_group_id:group_id \
    get_global_size:global_size get_local_size:local_size get_num_groups:group_count \
    get_global_offset:global_offset
ulong F(uint dimension) { return __ir_##QUERY(dimension); }

#family
uint get_work_dim(void) { return __ir_work_dimensions(); }

uint __local_index(void)
{
    uint row = (uint)get_local_id(2u) * (uint)get_local_size(1u) + (uint)get_local_id(1u);
    return row * (uint)get_local_size(0u) + (uint)get_local_id(0u);
}

uint __local_count(void)
{
    return (uint)get_local_size(0u) * (uint)get_local_size(1u) * (uint)get_local_size(2u);
}

void barrier(uint flags) { __ir_barrier(flags, memory_scope_work_group); }

// Programs use these between work-groups too, as they would CUDA's __threadfence.
#family F:ORDER in mem_fence:memory_order_acq_rel read_mem_fence:memory_order_acquire \
    write_mem_fence:memory_order_release
void F(uint flags)
{
    int scope = flags & CLK_GLOBAL_MEM_FENCE ? memory_scope_device : memory_scope_work_group;
    __ir_fence(flags, ORDER, scope);
}

#family if VERSION >= 200
ulong get_enqueued_local_size(uint dimension) { return __ir_enqueued_local_size(dimension); }
ulong get_local_linear_id(void) { return __local_index(); }

ulong get_global_linear_id(void)
{
    ulong x = get_global_id(0u) - get_global_offset(0u);
    ulong y = get_global_id(1u) - get_global_offset(1u);
    ulong z = get_global_id(2u) - get_global_offset(2u);
    return (z * get_global_size(1u) + y) * get_global_size(0u) + x;
}

void work_group_barrier(uint flags) { barrier(flags); }
void work_group_barrier(uint flags, int scope) { __ir_barrier(flags, scope); }
void atomic_work_item_fence(uint flags, int order, int scope) { __ir_fence(flags, order, scope); }

uint get_fence(const generic void *pointer)
{
    return __ir_space_of(pointer) == 1 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
