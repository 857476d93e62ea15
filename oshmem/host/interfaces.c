#include "host/interfaces.h"

#include <ifaddrs.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/message.h"

static void read_address(const struct sockaddr *socket_address, uint8_t address[16])
{
    if (socket_address->sa_family == AF_INET6) {
        memcpy(address, &((const struct sockaddr_in6 *)(const void *)socket_address)->sin6_addr,
               16);
    } else {
        memcpy(address, (uint8_t[12]){[10] = 0xff, 0xff}, 12);
        memcpy(address + 12, &((const struct sockaddr_in *)(const void *)socket_address)->sin_addr,
               4);
    }
}

/* Adds each interface's first address of that family, unless it has one already. */
static int add_family(const struct ifaddrs *each, int family, struct host_interface *list,
                      int count)
{
    for (; each && count < HOST_MAX_INTERFACES; each = each->ifa_next) {
        if (!each->ifa_addr || each->ifa_addr->sa_family != family ||
            (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING)
            continue;
        struct host_interface found = {.prefix_bits = family == AF_INET ? 80 : 0};
        uint8_t mask[16];
        read_address(each->ifa_addr, found.address);
        read_address(each->ifa_netmask, mask);
        for (size_t i = 0; i < sizeof mask; i++)
            found.prefix_bits = (uint8_t)(found.prefix_bits + __builtin_popcount(mask[i]));
        bool skip = found.address[0] == 0xfe && (found.address[1] & 0xc0) == 0x80; /* link-local */
        for (int i = 0; i < count; i++)
            skip |= !strcmp(list[i].name, each->ifa_name);
        if (skip)
            continue;
        snprintf(found.name, sizeof found.name, "%s", each->ifa_name);
        found.is_bridge = !access(base_reason("/sys/class/net/%s/bridge", found.name), F_OK);
        list[count++] = found;
    }
    return count;
}

int host_interfaces_list(struct host_interface list[HOST_MAX_INTERFACES])
{
    struct ifaddrs *all = NULL;
    getifaddrs(&all);
    int count = add_family(all, AF_INET6, list, add_family(all, AF_INET, list, 0));
    freeifaddrs(all);
    return count;
}

static bool same_subnet(const struct host_interface *a, const struct host_interface *b)
{
    for (int bit = 0; bit < BASE_MAX(a->prefix_bits, b->prefix_bits); bit++)
        if ((a->address[bit / 8] ^ b->address[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

void host_interfaces_compare(const struct host_interface *own, int count,
                             const struct host_interface *theirs, int their_count,
                             struct host_comparison *comparison)
{
    for (int i = 0; i < count; i++) {
        bool twin = false, neighbour = false;
        for (int k = 0; k < their_count; k++) {
            twin |= !memcmp(own[i].address, theirs[k].address, sizeof own->address);
            neighbour |= same_subnet(&own[i], &theirs[k]);
        }
        comparison->twins |= (uint32_t)twin << i;
        comparison->apart |= (uint32_t)!neighbour << i;
    }
}

/* UCX takes whichever interface looks fastest, even one that leads nowhere. A subnet that all hosts
 * are on is sure to work, so keep only those. Without one, traffic passes routers, which seldom
 * lead to a bridge, so avoid bridges. An address that another host has too is the last resort. */
const char *host_interfaces_to_avoid(const struct host_interface *own, int count,
                                     struct host_comparison comparison)
{
    uint32_t all = 0, bridges = 0;
    for (int i = 0; i < count; i++) {
        all |= UINT32_C(1) << i;
        bridges |= (uint32_t)own[i].is_bridge << i;
    }
    const uint32_t choices[] = {comparison.twins | comparison.apart, comparison.twins | bridges,
                                comparison.twins, 0};
    const uint32_t *avoided = choices;
    while (*avoided && *avoided == all)
        avoided++;
    const char *names = "";
    for (int i = 0; i < count; i++)
        if (*avoided >> i & 1)
            names = base_reason("%s%s%s", names, *names ? "," : "", own[i].name);
    return names;
}
