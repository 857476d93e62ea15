#include "team/agree.h"

#include <stdio.h>

#include "base/message.h"
#include "rte/rte.h"

static void find_max(struct team *team, uint64_t *words, size_t count)
{
    if (team)
        scoll_run(team, SCOLL_REDUCE,
                  &(struct scoll_call){.dest = words,
                                       .source = words,
                                       .nelems = count,
                                       .width = sizeof *words,
                                       .private_buffers = true,
                                       .op = SCOLL_MAX,
                                       .type = SCOLL_UINT64});
    else
        rte_max(words, count);
}

/* The other PEs pass zeros for the text, so its maximum is the speaker's. */
static const char *reason_of(struct team *team, int speaker, const char *refusal)
{
    uint64_t words[1 + BASE_REASON_BYTES / sizeof(uint64_t)] = {!refusal};
    char *text = (char *)&words[1];
    if (refusal && speaker == rte_job.pe)
        snprintf(text, BASE_REASON_BYTES, "%s", refusal);
    find_max(team, words, BASE_COUNT(words));
    bool some_said_yes = words[0];
    return some_said_yes ? base_reason("on PE %d, %s", speaker, text) : base_reason("%s", text);
}

/* The largest complement is the complement of the least, so one maximum finds both extremes. */
const char *team_agree(struct team *team, const char *refusal, struct team_value *values,
                       size_t count)
{
    uint64_t words[1 + 2 * TEAM_MAX_VALUES];
    words[0] = refusal ? ~(uint64_t)rte_job.pe : 0;
    for (size_t i = 0; i < count; i++) {
        words[1 + 2 * i] = values[i].mine;
        words[2 + 2 * i] = ~values[i].mine;
    }
    find_max(team, words, 1 + 2 * count);
    for (size_t i = 0; i < count; i++) {
        values[i].most = words[1 + 2 * i];
        values[i].least = ~words[2 + 2 * i];
    }
    return words[0] ? reason_of(team, (int)~words[0], refusal) : NULL;
}
