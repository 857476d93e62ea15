/* Teams by colour. */
#ifndef TEAM_COLOR_H
#define TEAM_COLOR_H

#include "team/team.h"

/* Collective over `parent`. Returns the team of the members that pass the same colour, ordered by
 * key and then as in `parent`, or NULL for a negative colour. */
struct team *team_split_color(struct team *parent, int color, int key);

#endif
