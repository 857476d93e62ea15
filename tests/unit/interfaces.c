#include "host/interfaces.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/job.h"

/* "eth0=10.0.0.1/24 br0=..."; a name that starts with br is a bridge. */
static int read_host(const char *text, struct host_interface *list)
{
    int count = 0, bits, used;
    for (char name[16], address[32]; sscanf(text, " %15[^=]=%31[^/]/%d%n", name, address, &bits,
                                            &used) == 3; /* NOLINT(cert-*) */
         text += used) {
        list[count] = (struct host_interface){.prefix_bits = 96 + bits, .is_bridge = *name == 'b'};
        memcpy(list[count].name, name, sizeof name);
        cr_assert(inet_pton(AF_INET6, job_format("::ffff:%s", address), list[count++].address));
    }
    return count;
}

static const char *avoided(const char *const *hosts)
{
    struct host_interface own[HOST_MAX_INTERFACES], theirs[HOST_MAX_INTERFACES];
    struct host_comparison comparison = {0};
    int count = read_host(*hosts, own);
    while (*++hosts)
        host_interfaces_compare(own, count, theirs, read_host(*hosts, theirs), &comparison);
    return host_interfaces_to_avoid(own, count, comparison);
}

#define AVOIDS(expected, ...) cr_expect_str_eq(avoided(LIST(__VA_ARGS__)), expected)

Test(interfaces, a_subnet_of_all_hosts_is_preferred)
{
    AVOIDS("", "e=10.0.0.1/24 ib=10.1.0.1/16", "e=10.0.0.2/24 ib=10.1.7.2/16");
    AVOIDS("out", "e=10.0.0.1/24 out=192.0.2.1/24", "e=10.0.0.2/24");
    AVOIDS("ib", "e=10.0.0.1/24 ib=10.1.0.1/24", "e=10.0.0.2/24 ib=10.1.0.2/24", "e=10.0.0.3/24");
    AVOIDS("", "br=10.0.0.1/24", "br=10.0.0.2/24");
}

Test(interfaces, an_address_of_two_hosts_is_avoided)
{
    AVOIDS("br,usb", "e=10.0.0.1/24 br=172.17.0.1/16 usb=169.254.0.2/24",
           "e=10.0.0.2/24 br=172.17.0.1/16 usb=169.254.0.2/24");
}

Test(interfaces, behind_routers_only_bridges_and_twins_are_avoided)
{
    AVOIDS("br", "e=10.0.0.1/24 f=10.2.0.1/24 br=172.17.0.1/16", "e=10.0.1.1/24 f=10.2.1.1/24");
    AVOIDS("br1", "br0=10.0.0.1/24 br1=172.17.0.1/16", "br0=10.0.1.1/24 br1=172.17.0.1/16");
}

Test(interfaces, some_are_always_left)
{
    AVOIDS("", "e=10.0.0.1/24", "e=10.0.0.1/24");
    AVOIDS("", "", "e=10.0.0.1/24");
}
