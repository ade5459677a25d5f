/* engine/netns/shaping.h: the `tc` commands that hold one direction of a link to its rate.
 *
 * Each pair of hosts gets a queue, and queues share the link equally. Acknowledgements and the
 * coordinator's messages go first. */
#pragma once
#include "engine/netns/site.h"

/* The hosts on the near side of a link: one host, or one rack's. Bit i is host i. */
typedef uint64_t tn_host_mask;

/* For the device that sends from `senders` to all other hosts. Adds nothing for no limit. */
void tn_shaping_add(GString *commands, const char *device, double rate, tn_host_mask senders,
                    uint32_t n_hosts);

#define TN_NETNS_SUBNET "10.77.0.0/24"
#define TN_NETNS_COORDINATOR "10.77.0.254"
/* Takes the host's number plus 1. */
#define TN_NETNS_ADDRESS "10.77.0.%u"
