/* This PE's segments as its peers see them, and the keys to theirs. */
#ifndef SPML_UCX_SEGMENTS_H
#define SPML_UCX_SEGMENTS_H

#include "spml/ucx/link.h"

extern BASE_HIDDEN struct spml_segment spml_segments[SPML_KEY_SEGMENT + 1];

const char *spml_segment_expose(int number, const struct spml_segment *segment);
void spml_segment_withdraw(int number);

/* Takes spml_lock and returns the key to the peer's segment, which is valid while that is held. The
 * first use fetches it from the peer. */
const struct spml_remote_key *spml_lock_key(struct spml_link *link, int segment);

#endif
