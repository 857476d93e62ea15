/* Teams. */
#include "suite.h"

#include <shmemx.h>

static shmem_team_t split(shmem_team_t parent, int start, int stride, int size)
{
    shmem_team_t team = SHMEM_TEAM_WORLD;
    CHECK_EQ(shmem_team_split_strided(parent, start, stride, size, NULL, 0, &team), 0);
    return team;
}

/* The team is exactly the world's PEs start, start + stride and so on, and it works at once. */
static void check_members(shmem_team_t team, int start, int stride, int size)
{
    static int gathered[64];
    int mine = -1;
    for (int i = 0; i < size; i++)
        if (start + i * stride == me)
            mine = i;
    CHECK_EQ(shmem_team_my_pe(team), mine);
    CHECK_EQ(shmem_team_n_pes(team), mine < 0 ? -1 : size);
    CHECK((team == SHMEM_TEAM_INVALID) == (mine < 0));
    if (mine < 0)
        return;

    int members = 0;
    for (int pe = 0; pe < npes; pe++)
        members += shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team) != -1;
    CHECK_EQ(members, size);
    CHECK_EQ(shmem_team_translate_pe(team, size, SHMEM_TEAM_WORLD), -1);
    CHECK_EQ(shmem_team_translate_pe(team, -1, SHMEM_TEAM_WORLD), -1);

    CHECK(size <= (int)COUNT(gathered));
    CHECK_EQ(shmem_team_sync(team), 0);
    CHECK_EQ(shmem_int_fcollect(team, gathered, &me, 1), 0);
    for (int i = 0; i < size; i++) {
        CHECK_EQ(gathered[i], start + i * stride);
        CHECK_EQ(shmem_team_translate_pe(team, i, SHMEM_TEAM_WORLD), gathered[i]);
        CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, gathered[i], team), i);
        CHECK_EQ(shmem_team_translate_pe(team, i, reversed_team), npes - 1 - gathered[i]);
    }
}

TEST_CASE(team_splits_with_any_stride)
{
    check_members(SHMEM_TEAM_WORLD, 0, 1, npes);
    for (int stride = -3; stride <= 3; stride++) {
        for (int skipped = 0; skipped < 2 && skipped < npes; skipped++) {
            int start = stride < 0 ? npes - 1 - skipped : skipped;
            int size = stride ? (npes - 1 - skipped) / abs(stride) + 1 : 1;
            shmem_team_t team = split(SHMEM_TEAM_WORLD, start, stride, size);
            check_members(team, start, stride, size);
            shmem_team_destroy(team);
        }
    }
}

TEST_CASE(team_splits_of_splits_outlive_their_parents)
{
    shmem_team_t team = split(SHMEM_TEAM_WORLD, 0, 1, npes);
    int start = 0, stride = 1;
    for (int size = npes; size > 1 && team != SHMEM_TEAM_INVALID; size = (size + 1) / 2) {
        shmem_team_t child = split(team, size - 1, -2, (size + 1) / 2);
        shmem_team_destroy(team);
        team = child;
        start += (size - 1) * stride;
        stride *= -2;
        check_members(team, start, stride, (size + 1) / 2);
    }
    shmem_team_destroy(team);
}

TEST_CASE(team_splits_in_two_dimensions)
{
    const int xranges[] = {1, 2, 3, npes + 5};
    for (size_t i = 0; i < COUNT(xranges); i++) {
        shmem_team_t row, column;
        shmem_team_config_t config = {0};
        int width = xranges[i] < npes ? xranges[i] : npes, x = me % width, first = me - x;
        CHECK_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, xranges[i], NULL, 0, &row,
                                     &(shmem_team_config_t){2}, SHMEM_TEAM_NUM_CONTEXTS, &column),
                 0);
        check_members(row, first, 1, first + width < npes ? width : npes - first);
        check_members(column, x, width, (npes - x + width - 1) / width);
        CHECK_EQ(shmem_team_get_config(column, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
        CHECK_EQ(config.num_contexts, 2);
        CHECK_EQ(shmem_team_get_config(row, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
        CHECK_EQ(config.num_contexts, 0);
        shmem_team_destroy(row);
        shmem_team_destroy(column);
    }
}

TEST_CASE(team_config_outside_the_mask_is_ignored)
{
    shmem_team_t team;
    shmem_team_config_t config = {5};
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, &config, 0, &team), 0);
    CHECK_EQ(shmem_team_get_config(team, 0, NULL), 0);
    CHECK_EQ(shmem_team_get_config(team, 0, &config), 0);
    CHECK_EQ(config.num_contexts, 5);
    CHECK_EQ(shmem_team_get_config(team, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
    CHECK_EQ(config.num_contexts, 0);
    shmem_team_destroy(team);
}

TEST_CASE(team_splits_refuse_bad_arguments_on_every_pe)
{
    const int triplets[][3] = {{-1, 1, 1}, {npes, 1, 1}, {0, 1, npes + 1}, {0, 1, 0},
                               {0, 1, -1}, {0, 0, 2},    {0, -1, 2},       {0, 1 << 30, 5}};
    for (size_t i = 0; i < COUNT(triplets); i++) {
        shmem_team_t team = SHMEM_TEAM_WORLD;
        const int *t = triplets[i];
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, t[0], t[1], t[2], NULL, 0, &team) != 0);
        CHECK(team == SHMEM_TEAM_INVALID);
    }
    shmem_team_t row = SHMEM_TEAM_WORLD, column = SHMEM_TEAM_WORLD;
    CHECK(shmem_team_split_2d(SHMEM_TEAM_WORLD, 0, NULL, 0, &row, NULL, 0, &column) != 0);
    CHECK(row == SHMEM_TEAM_INVALID && column == SHMEM_TEAM_INVALID);
}

TEST_CASE(team_invalid_is_legal_where_the_standard_says)
{
    const shmem_team_t invalid = SHMEM_TEAM_INVALID;
    shmem_team_t team = SHMEM_TEAM_WORLD, row = team, column = team;
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    CHECK_EQ(shmem_team_translate_pe(invalid, 0, SHMEM_TEAM_WORLD), -1);
    CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, invalid), -1);
    CHECK(!shmem_team_ptr(invalid, arena[HEAP], 0));
    CHECK(shmem_team_get_config(invalid, SHMEM_TEAM_NUM_CONTEXTS, &(shmem_team_config_t){0}));
    CHECK(shmem_team_split_strided(invalid, 0, 1, 1, NULL, 0, &team) && team == invalid);
    CHECK(shmem_team_split_2d(invalid, 1, NULL, 0, &row, NULL, 0, &column));
    CHECK(row == invalid && column == invalid);
    CHECK(shmem_team_create_ctx(invalid, 0, &ctx) && ctx == SHMEM_CTX_INVALID);
    shmem_team_destroy(invalid);
}

TEST_CASE(team_shared_can_load_and_store)
{
    static int total;
    int *word = (int *)arena[HEAP], size = shmem_team_n_pes(SHMEM_TEAM_SHARED);
    *word = me;
    shmem_barrier_all();
    CHECK(size >= 1 && size <= shmem_team_n_pes(SHMEMX_TEAM_NODE));
    CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_SHARED, shmem_team_my_pe(SHMEM_TEAM_SHARED),
                                     SHMEM_TEAM_WORLD),
             me);
    int sum = 0;
    for (int i = 0; i < size; i++) {
        int pe = shmem_team_translate_pe(SHMEM_TEAM_SHARED, i, SHMEM_TEAM_WORLD);
        int *theirs = shmem_team_ptr(SHMEM_TEAM_SHARED, word, i);
        CHECK(theirs && *theirs == pe && theirs == shmem_ptr(word, pe));
        CHECK(theirs == shmem_team_ptr(reversed_team, word, npes - 1 - pe));
        sum += pe;
    }
    CHECK_EQ(shmem_int_sum_reduce(SHMEM_TEAM_SHARED, &total, word, 1), 0);
    CHECK_EQ(total, sum);
}

TEST_CASE(team_made_by_some_pes_leaves_the_heap_symmetric)
{
    enum { MANY = 10 };
    shmem_team_t half = split(SHMEM_TEAM_WORLD, 0, 1, (npes + 1) / 2), inner[MANY] = {0};
    for (size_t i = 0; i < MANY && half != SHMEM_TEAM_INVALID; i++) {
        inner[i] = split(half, 0, 1, (npes + 1) / 2);
        check_members(inner[i], 0, 1, (npes + 1) / 2);
    }
    shmem_team_t whole = split(SHMEM_TEAM_WORLD, 0, 1, npes);
    check_members(whole, 0, 1, npes);
    int *block = shmem_calloc(1, sizeof(int));
    shmem_int_p(block, me + 1, right);
    shmem_barrier_all();
    CHECK_EQ(*block, left + 1);
    shmem_free(block);
    for (size_t i = 0; i < MANY; i++)
        shmem_team_destroy(inner[i]);
    shmem_team_destroy(half);
    shmem_team_destroy(whole);
}
