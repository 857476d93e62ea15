/* Halves part of a graph. One half is grown from a far corner, always by the node that cuts the
 * fewest links. Then nodes are traded between the halves, as Fiduccia and Mattheyses do: bad trades
 * are allowed for a while in case they lead to better ones, and are undone if they do not. */
#include <stdlib.h>
#include <string.h>

#include "team/topo/hwloc/bisect.h"

enum {
    MAX_PASSES = 4,
    MAX_BAD_MOVES = 256,
};

/* Links in both directions. Node i's are to[first[i]] up to to[first[i + 1]]. */
struct links {
    size_t *first;
    int *to;
};

/* A node of the part being halved. */
struct vertex {
    int gain;           /* how many fewer links would be cut if it changed sides */
    int previous, next; /* in its side's ring of vertices with that gain */
    bool side, queued, locked;
};

/* One side's vertices that may move, by gain. Equal ones leave in the order they came. */
struct queue {
    int *heads; /* indexed by gain, which may be negative; -1 for none */
    int top;    /* no gain is higher */
    int count;
};

struct halver {
    struct links whole, part;
    int count, max_degree;
    int *index_of; /* a node's place in the part, or -1 */
    struct vertex *vertices;
    int *trail; /* the vertices in order of search, or of moving */
    struct queue queues[2];
    int64_t cut;
};

static struct links both_directions(const struct topo_shape *graph)
{
    struct links links = {
        .first = base_calloc((size_t)graph->nodes + 1, sizeof(size_t)),
        .to = base_calloc(2 * (size_t)graph->first_edge[graph->nodes], sizeof(int)),
    };
    for (int node = 0; node < graph->nodes; node++) {
        for (int e = graph->first_edge[node]; e < graph->first_edge[node + 1]; e++) {
            links.first[node]++;
            links.first[graph->edges[e]]++;
        }
    }
    for (int node = 0; node < graph->nodes; node++)
        links.first[node + 1] += links.first[node];
    for (int node = 0; node < graph->nodes; node++) {
        for (int e = graph->first_edge[node]; e < graph->first_edge[node + 1]; e++) {
            links.to[--links.first[node]] = graph->edges[e];
            links.to[--links.first[graph->edges[e]]] = node;
        }
    }
    return links;
}

static void *open_graph(const struct topo_shape *graph)
{
    size_t nodes = (size_t)graph->nodes;
    struct halver *h = base_calloc(1, sizeof *h);
    h->whole = both_directions(graph);
    h->part.first = base_calloc(nodes + 1, sizeof(size_t));
    h->part.to = base_calloc(h->whole.first[nodes], sizeof(int));
    h->index_of = memset(base_calloc(nodes, sizeof(int)), -1, nodes * sizeof(int));
    h->vertices = base_calloc(nodes, sizeof *h->vertices);
    h->trail = base_calloc(nodes, sizeof(int));
    for (size_t i = 0; i < nodes; i++)
        h->max_degree = BASE_MAX(h->max_degree, (int)(h->whole.first[i + 1] - h->whole.first[i]));
    size_t gains = 2 * (size_t)h->max_degree + 1;
    for (int side = 0; side < 2; side++) {
        int *heads = memset(base_calloc(gains, sizeof(int)), -1, gains * sizeof(int));
        h->queues[side].heads = heads + h->max_degree;
    }
    return h;
}

static void close_graph(void *state)
{
    struct halver *h = state;
    for (int side = 0; side < 2; side++)
        free(h->queues[side].heads - h->max_degree);
    free(h->trail);
    free(h->vertices);
    free(h->index_of);
    free(h->part.to);
    free(h->part.first);
    free(h->whole.to);
    free(h->whole.first);
    free(h);
}

/* Keeps the links within the part, without those from a node to itself. */
static void extract(struct halver *h, const struct topo_part *part)
{
    h->count = part->count;
    for (int i = 0; i < part->count; i++)
        h->index_of[part->nodes[i]] = i;
    size_t used = 0;
    for (int i = 0; i < part->count; i++) {
        int node = part->nodes[i];
        for (size_t e = h->whole.first[node]; e < h->whole.first[node + 1]; e++) {
            int other = h->index_of[h->whole.to[e]];
            if (other >= 0 && other != i)
                h->part.to[used++] = other;
        }
        h->part.first[i + 1] = used;
    }
    for (int i = 0; i < part->count; i++)
        h->index_of[part->nodes[i]] = -1;
}

static void enqueue(struct halver *h, int i)
{
    struct vertex *v = &h->vertices[i];
    struct queue *queue = &h->queues[v->side];
    int *head = &queue->heads[v->gain];
    if (*head < 0)
        *head = v->previous = i;
    v->next = *head;
    v->previous = h->vertices[*head].previous;
    h->vertices[v->previous].next = h->vertices[*head].previous = i;
    v->queued = true;
    queue->top = queue->count++ ? BASE_MAX(queue->top, v->gain) : v->gain;
}

static void dequeue(struct halver *h, int i)
{
    struct vertex *v = &h->vertices[i];
    if (!v->queued)
        return;
    struct queue *queue = &h->queues[v->side];
    h->vertices[v->previous].next = v->next;
    h->vertices[v->next].previous = v->previous;
    if (queue->heads[v->gain] == i)
        queue->heads[v->gain] = v->next == i ? -1 : v->next;
    v->queued = false;
    queue->count--;
}

/* The vertex of `side` that gains most by moving, or -1. */
static int best_of(struct halver *h, bool side)
{
    struct queue *queue = &h->queues[side];
    if (queue->count == 0)
        return -1;
    while (queue->heads[queue->top] < 0)
        queue->top--;
    return queue->heads[queue->top];
}

/* Changes a vertex's side, and locks it there. Its neighbours become candidates. */
static void move(struct halver *h, int i)
{
    struct vertex *v = &h->vertices[i];
    dequeue(h, i);
    h->cut -= v->gain;
    v->gain = -v->gain;
    v->side = !v->side;
    v->locked = true;
    for (size_t e = h->part.first[i]; e < h->part.first[i + 1]; e++) {
        int j = h->part.to[e];
        dequeue(h, j);
        h->vertices[j].gain += h->vertices[j].side == v->side ? -2 : 2;
        if (!h->vertices[j].locked)
            enqueue(h, j);
    }
}

static int degree(const struct halver *h, int i)
{
    return (int)(h->part.first[i + 1] - h->part.first[i]);
}

static void unlock_all(struct halver *h)
{
    for (int i = 0; i < h->count; i++) {
        dequeue(h, i);
        h->vertices[i].locked = false;
    }
}

/* The last vertex that a breadth-first search reaches. */
static int farthest_from(struct halver *h, int start)
{
    int found = 0;
    h->trail[found++] = start;
    h->vertices[start].locked = true;
    for (int done = 0; done < found; done++) {
        int i = h->trail[done];
        for (size_t e = h->part.first[i]; e < h->part.first[i + 1]; e++) {
            struct vertex *v = &h->vertices[h->part.to[e]];
            if (!v->locked)
                h->trail[found++] = h->part.to[e];
            v->locked = true;
        }
    }
    unlock_all(h);
    return h->trail[found - 1];
}

static void grow(struct halver *h, int seed, int size)
{
    h->cut = 0;
    for (int i = 0; i < h->count; i++)
        h->vertices[i] = (struct vertex){.gain = -degree(h, i)};
    move(h, seed);
    for (int grown = 1, unreached = 0; grown < size; grown++) {
        int next = best_of(h, false);
        while (next < 0 && h->vertices[unreached].side) /* the graph falls into pieces */
            unreached++;
        move(h, next < 0 ? unreached : next);
    }
    unlock_all(h);
}

/* One pass of moves from each side in turn. Returns whether it cut fewer links. */
static bool trade(struct halver *h)
{
    for (int i = 0; i < h->count; i++)
        if (h->vertices[i].gain > -degree(h, i) || degree(h, i) == 0)
            enqueue(h, i);
    int64_t best_cut = h->cut;
    int moves = 0, kept = 0, patience = BASE_MIN(MAX_BAD_MOVES, h->count / 8 + 4);
    for (int i; moves - kept < patience && (i = best_of(h, moves % 2)) >= 0;) {
        move(h, h->trail[moves++] = i);
        if (moves % 2 == 0 && h->cut < best_cut) {
            best_cut = h->cut;
            kept = moves;
        }
    }
    while (moves > kept)
        move(h, h->trail[--moves]);
    unlock_all(h);
    return kept > 0;
}

static void bisect_graph(void *state, const struct topo_part *part, bool *first)
{
    struct halver *h = state;
    extract(h, part);
    int64_t best_cut = INT64_MAX;
    for (int attempt = 0, seed = 0; attempt < 2 && best_cut > 0; attempt++) {
        seed = farthest_from(h, seed);
        grow(h, seed, part->even_cut);
        for (int pass = 0; pass < MAX_PASSES && trade(h);)
            pass++;
        if (h->cut >= best_cut)
            continue;
        best_cut = h->cut;
        for (int i = 0; i < part->count; i++)
            first[i] = h->vertices[i].side;
    }
}

const struct topo_bisector topo_graph_bisector = {open_graph, bisect_graph, close_graph};
