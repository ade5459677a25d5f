/* Oracle: the letter that was sent, and the rules in engine/ranks/stream.h. */
#include "engine/ranks/listener.h"
#include "engine/ranks/stream.h"
#include "tests/support/support.h"

#include <sys/socket.h>
#include <unistd.h>

static const char TEXT[] = "the cause";
enum { STREAM_BYTES = sizeof(tn_letter_head) + sizeof TEXT };

static void write_letter(uint8_t stream[STREAM_BYTES]) {
    g_auto(tn_letter) letter =
        tn_letter_with_text((tn_envelope){TN_LETTER_FAILED, .from = 3}, TEXT);
    tn_letter_write_head(&letter, stream);
    memcpy(stream + sizeof(tn_letter_head), TEXT, sizeof TEXT);
}

Test(stream, a_letter_arrives_in_chunks) {
    uint8_t stream[STREAM_BYTES];
    write_letter(stream);
    tn_arrival arrival = {0};
    cr_assert(tn_arrival_add(&arrival, stream, STREAM_BYTES - 3, NULL) && !arrival.is_whole);
    cr_assert(tn_arrival_add(&arrival, stream + STREAM_BYTES - 3, 3, NULL) && arrival.is_whole);
    cr_assert_eq(arrival.letter.envelope.from, 3);
    cr_assert_str_eq(tn_letter_text(&arrival.letter), TEXT);
    tn_letter_clear(&arrival.letter);
}

Test(stream, every_flipped_bit_is_noticed) {
    for (size_t bit = 0; bit < 8 * (size_t)STREAM_BYTES; bit++) {
        uint8_t stream[STREAM_BYTES];
        write_letter(stream);
        stream[bit / 8] ^= 1 << bit % 8;
        tn_arrival arrival = {0};
        cr_assert_not(tn_arrival_add(&arrival, stream, sizeof stream, NULL), "bit %zu", bit);
        tn_letter_clear(&arrival.letter);
    }
}

/* Its head is cut short, as another build's may be. */
Test(stream, ranks_of_another_build_are_refused_by_name) {
    int ends[2];
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    const char head[TN_BUILD_NAME_BYTES + 8] = "9.9.9+0123456789ab";
    cr_assert_eq(write(ends[1], head, sizeof head), (ssize_t)sizeof head);
    tn_listener *listener = tn_listener_new(ends[0], tn_cluster_plain(tn_test_arena(), 1, 1));
    g_autoptr(GError) error = NULL;
    cr_assert_not(tn_listener_count_ranks(listener, &(uint32_t){0}, &error));
    tn_test_assert_contains(error->message, "rank 0 is build 9.9.9+0123456789ab of Tarn, not ");
    tn_test_assert_contains(error->message, tn_build_name);
    tn_listener_free(listener);
    close(ends[0]);
    close(ends[1]);
}
