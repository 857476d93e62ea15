/* The matching of messages, fed in orders that a network may produce but a test job rarely does. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "scoll/match.h"

TestSuite(scoll_match, .init = scoll_match_start, .fini = scoll_match_stop);

static void arrive(struct scoll_tag tag, size_t total_bytes, size_t offset, const void *data,
                   size_t bytes)
{
    struct {
        struct scoll_header header;
        char data[64];
    } message = {.header = {tag, offset, total_bytes}};
    memcpy(message.data, data, bytes);
    scoll_match_fragment(&message, sizeof message.header + bytes);
}

static void post(struct scoll_incoming *receive, struct scoll_tag tag, void *buffer, size_t bytes)
{
    *receive = (struct scoll_incoming){.entry.tag = tag, .buffer = buffer, .bytes = bytes};
    scoll_match_post(receive);
}

/* Numbers that differ in one bit give tags that differ in one field. */
static struct scoll_tag tag_number(int n)
{
    return (struct scoll_tag){{n & 1, n >> 1 & 1}, n >> 2 & 1, n >> 3 & 1, n >> 4 & 3, n >> 6};
}

Test(scoll_match, fragments_and_receives_meet_in_any_order)
{
    enum { MESSAGES = 512, FRAGMENTS = 3, EVENTS = MESSAGES * (FRAGMENTS + 1) };
    static struct scoll_incoming receives[MESSAGES];
    static int buffers[MESSAGES][FRAGMENTS], events[EVENTS], seen[MESSAGES];
    unsigned seed = 1;
    for (int i = 0; i < EVENTS; i++) {
        int other = rand_r(&seed) % (i + 1);
        events[i] = events[other];
        events[other] = i;
    }
    for (int i = 0; i < EVENTS; i++) {
        int n = events[i] % MESSAGES, fragment = events[i] / MESSAGES;
        if (fragment == FRAGMENTS)
            post(&receives[n], tag_number(n), buffers[n], sizeof buffers[n]);
        else
            arrive(tag_number(n), sizeof buffers[n], fragment * sizeof(int), &events[i],
                   sizeof(int));
        seen[n]++;
        if (receives[n].buffer && (receives[n].missing == 0) != (seen[n] == FRAGMENTS + 1))
            cr_assert_fail("message %d after %d events", n, seen[n]);
    }
    for (int i = 0; i < MESSAGES * FRAGMENTS; i++)
        if (buffers[i % MESSAGES][i / MESSAGES] != i)
            cr_assert_fail("fragment %d is wrong", i);
}

Test(scoll_match, place_stands_for_the_data_whether_early_or_late)
{
    struct scoll_incoming receives[2];
    struct scoll_place place = {3, 4096};
    post(&receives[0], tag_number(0), NULL, BASE_MIB);
    for (int n = 0; n < 2; n++)
        arrive(tag_number(n), BASE_MIB, SCOLL_PLACE, &place, sizeof place);
    post(&receives[1], tag_number(1), NULL, BASE_MIB);
    for (int n = 0; n < 2; n++) {
        cr_assert_eq(receives[n].missing, 0);
        cr_assert_arr_eq(&receives[n].place, &place, sizeof place);
    }
}

Test(scoll_match, empty_message_is_waited_for)
{
    struct scoll_incoming receive;
    post(&receive, tag_number(1), NULL, 0);
    cr_assert_neq(receive.missing, 0);
    arrive(tag_number(1), 0, 0, "", 0);
    cr_assert_eq(receive.missing, 0);
}

Test(scoll_match, message_of_another_size_writes_nothing)
{
    struct scoll_incoming receive;
    char buffer[8] = "intact";
    post(&receive, tag_number(1), buffer, 4);
    arrive(tag_number(1), 8, 0, "too long", 8);
    cr_assert_eq(receive.missing, 0);
    cr_assert_eq(receive.sent_bytes, 8);
    cr_assert_str_eq(buffer, "intact");
}

Test(scoll_match, fragment_outside_its_message_is_dropped)
{
    struct scoll_incoming receive;
    char buffer[8] = "intact";
    post(&receive, tag_number(1), buffer, 4);
    arrive(tag_number(1), 4, 2, "four", 4);
    arrive(tag_number(1), 4, SIZE_MAX - 1, "four", 4);
    arrive(tag_number(1), 4, 0, "five!", 5);
    scoll_match_fragment("short", 5);
    cr_assert_eq(receive.missing, 4);
    cr_assert_str_eq(buffer, "intact");
}
