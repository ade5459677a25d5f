#include "engine/netns/shaping.h"

#include <math.h>

/* An Ethernet frame of 1514 bytes carries 1448 of TCP's payload. */
static const double FRAME_PER_PAYLOAD = 1514.0 / 1448;
/* Longer than the kernel's tick. With 1 ms, runs take 5% too long. */
static const double BURST_S = 0.005;
enum { QUANTUM_BYTES = 15140, QUEUE_BYTES = 8000000, FIRST_PAIR_CLASS = 0x10 };

static void add_pair(GString *commands, const char *device, const char *ceiling, unsigned number,
                     tarn_host_id from, tarn_host_id to) {
    g_string_append_printf(
        commands,
        "class add dev %s parent 1:1 classid 1:%x htb rate 8kbit burst 1 %s prio 1\n"
        "qdisc add dev %s parent 1:%x bfifo limit %d\n"
        "filter add dev %s parent 1: protocol ip prio 2 u32"
        " match ip src " TN_NETNS_ADDRESS "/32"
        " match ip dst " TN_NETNS_ADDRESS "/32 flowid 1:%x\n",
        device, number, ceiling, device, number, QUEUE_BYTES, device, from + 1, to + 1, number);
}

void tn_shaping_add(GString *commands, const char *device, double rate, tn_host_mask senders,
                    uint32_t n_hosts) {
    if (isinf(rate))
        return;
    double frame_rate = rate * FRAME_PER_PAYLOAD, bits = ceil(8 * frame_rate);
    double burst = ceil(frame_rate * BURST_S);
    g_autofree char *ceiling =
        g_strdup_printf("ceil %.0fbit cburst %.0f quantum %d", bits, burst, QUANTUM_BYTES);
    /* The filter matches a packet shorter than 128 bytes with only TCP's ACK flag. */
    g_string_append_printf(commands,
                           "qdisc add dev %s root handle 1: htb default 2\n"
                           "class add dev %s parent 1: classid 1:1 htb rate %.0fbit burst %.0f %s\n"
                           "class add dev %s parent 1:1 classid 1:2 htb rate %.0fbit %s prio 0\n"
                           "filter add dev %s parent 1: protocol ip prio 1 u32"
                           " match u16 0 0xff80 at 2 match u8 0x10 0xff at 33 flowid 1:2\n",
                           device, device, bits, burst, ceiling, device, ceil(bits / 100), ceiling,
                           device);
    unsigned number = FIRST_PAIR_CLASS;
    for (tarn_host_id from = 0; from < n_hosts; from++) {
        for (tarn_host_id to = 0; to < n_hosts; to++) {
            if ((senders >> from & 1) && !(senders >> to & 1))
                add_pair(commands, device, ceiling, number++, from, to);
        }
    }
}
