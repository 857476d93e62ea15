/* Contexts and sessions. */
#include "suite.h"

TEST_CASE(context_with_any_options_is_quieted_by_destroy)
{
    static long words[8];
    for (long i = 0; i < 8; i++) {
        shmem_ctx_t ctx = SHMEM_CTX_INVALID;
        long options = (i & 1 ? SHMEM_CTX_SERIALIZED : 0) | (i & 2 ? SHMEM_CTX_PRIVATE : 0) |
                       (i & 4 ? SHMEM_CTX_NOSTORE : 0);
        CHECK_EQ(shmem_ctx_create(options, &ctx), 0);
        CHECK(ctx != SHMEM_CTX_INVALID && ctx != SHMEM_CTX_DEFAULT);
        shmem_ctx_long_p(ctx, &words[i], me + 1, right);
        shmem_ctx_destroy(ctx);
        shmem_sync_all();
        CHECK_EQ(words[i], left + 1);
    }
}

TEST_CASE(contexts_are_many_at_once)
{
    static long total;
    enum { MANY = 20 };
    shmem_ctx_t contexts[MANY];
    for (size_t i = 0; i < MANY; i++) {
        CHECK_EQ(shmem_ctx_create(0, &contexts[i]), 0);
        shmem_ctx_long_atomic_add(contexts[i], &total, 1L << i, right);
    }
    for (size_t i = 0; i < MANY; i++)
        shmem_ctx_destroy(contexts[i]);
    shmem_sync_all();
    CHECK_EQ(total, (1L << MANY) - 1);
}

TEST_CASE(context_knows_its_team_and_ends_with_it)
{
    static long word;
    shmem_team_t team, found;
    shmem_ctx_t ctx;
    CHECK(shmem_ctx_get_team(SHMEM_CTX_DEFAULT, &found) == 0 && found == SHMEM_TEAM_WORLD);
    CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
    CHECK(shmem_ctx_get_team(ctx, &found) == 0 && found == SHMEM_TEAM_WORLD);
    shmem_ctx_destroy(ctx);

    CHECK_EQ(shmem_team_split_strided(reversed_team, 0, 1, npes, NULL, 0, &team), 0);
    CHECK_EQ(shmem_team_create_ctx(team, 0, &ctx), 0);
    CHECK(shmem_ctx_get_team(ctx, &found) == 0 && found == team);
    shmem_ctx_long_p(ctx, &word, me + 1, me);
    shmem_ctx_pe_quiet(ctx, &me, 1);
    shmem_sync_all();
    CHECK_EQ(word, npes - me);
    shmem_team_destroy(team);
}

TEST_CASE(context_invalid_is_legal_where_the_standard_says)
{
    shmem_team_t team = SHMEM_TEAM_WORLD;
    shmem_ctx_fence(SHMEM_CTX_INVALID);
    shmem_ctx_quiet(SHMEM_CTX_INVALID);
    shmem_ctx_session_start(SHMEM_CTX_INVALID, 0, NULL, 0);
    shmem_ctx_session_stop(SHMEM_CTX_INVALID);
    shmem_ctx_destroy(SHMEM_CTX_INVALID);
    CHECK(shmem_ctx_get_team(SHMEM_CTX_INVALID, &team) != 0 && team == SHMEM_TEAM_INVALID);
}

TEST_CASE(context_session_changes_no_result)
{
    enum { UPDATES = 500 };
    static long total, flag;
    shmem_ctx_t ctx;
    CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
    shmem_ctx_session_start(ctx, 0, NULL, 0);
    shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, &(shmem_ctx_session_config_t){10},
                            SHMEM_CTX_SESSION_TOTAL_OPS);
    for (int i = 0; i < UPDATES; i++)
        shmem_ctx_long_atomic_inc(ctx, &total, right);
    shmem_ctx_fence(ctx);
    shmem_ctx_long_atomic_set(ctx, &flag, 1, right);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    CHECK_EQ(total, UPDATES);
    shmem_ctx_session_stop(ctx);
    shmem_ctx_session_stop(ctx);
    shmem_ctx_destroy(ctx);
}
