// Pointer arithmetic, comparison and casts.
typedef struct { int key; short parts[3]; } entry;
void redirect(int **pointer, int *to) { *pointer = to; }
int sum_row(int rows[][3], int row) { return rows[row][0] + (*(rows + row))[1] + 2[rows[row]]; }

TEST
{
    int grid[2][3] = { 1, 2, 3, 4, 5, 6 }, *p = grid[0], (*row)[3] = grid;
    CHECK(sum_row(grid, 1 + zero) == 15 && sizeof *row == 12 && (row + 1 + zero)[0][1] == 5);
    redirect(&p, &grid[1][1 + zero]);
    CHECK(*p == 5 && p[-1] == 4 && *(p - (1u + zero)) == 4 && p - grid[1] == 1 && p > grid[1]);
    *p++ += 10;
    CHECK(*p == 6 && *--p == 15);
    entry entries[4];
    entry *last = entries + 3 + zero;
    CHECK(last - entries == 3 && entries - last == -3 && (char *)last - (char *)entries == 36);
    last->parts[2] = 9;
    CHECK(((entry *)((char *)&last->parts - __builtin_offsetof(entry, parts)))->parts[2] == 9);

    global int *nothing = 0, *chosen = zero ? NULL : report;
    CHECK(!nothing && nothing == NULL && chosen && chosen == report);
    CHECK((global int *)((uintptr_t)report + 8 + zero) == &report[2]);
    union { float real; uint bits; ushort2 halves; } view = { 1.0f + zero };
    CHECK(view.bits == 0x3f800000 && view.halves.y == 0x3f80 && ((uchar *)&view)[3 + zero] == 0x3f);
    CHECK(*("text" + 2 + zero) == 'x' && sizeof "text" == 5);
}
