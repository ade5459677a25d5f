#include "engine/netns/network.h"

#include "base/file.h"
#include "engine/netns/folder.h"
#include "engine/netns/shaping.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#define OWN_NAMESPACE "/proc/self/ns/net"

static bool fail_to(const char *action, GError **error) {
    return tn_fail(error, TN_ERROR_IO, "cannot %s a network namespace: %s", action,
                   g_strerror(errno));
}

/* Anybody may be root in a user namespace of their own. */
static bool become_root(GError **error) {
    uid_t user = geteuid();
    gid_t group = getegid();
    if (user == 0)
        return true;
    if (unshare(CLONE_NEWUSER) != 0)
        return tn_fail(error, TN_ERROR_IO, "cannot make a user namespace: %s; run as root",
                       g_strerror(errno));
    return tn_kernel_write("/proc/self", "setgroups", error, "deny") &&
           tn_kernel_write("/proc/self", "uid_map", error, "0 %u 1", user) &&
           tn_kernel_write("/proc/self", "gid_map", error, "0 %u 1", group);
}

static char *namespace_name(tarn_host_id host) {
    return host == TARN_NO_HOST ? g_strdup("net-core") : g_strdup_printf("net-%u", host);
}

/* Leaves this process in it. */
static bool make_namespace(const char *folder, tarn_host_id host, GArray *held, GError **error) {
    int file = unshare(CLONE_NEWNET) == 0 ? open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return fail_to("make", error);
    g_array_append_val(held, file);
    g_autofree char *name = namespace_name(host);
    g_autofree char *target = g_strdup_printf("/proc/%d/fd/%d", getpid(), file);
    return tn_folder_link(folder, name, target, error);
}

bool tn_network_enter(const char *folder, tarn_host_id host, GError **error) {
    g_autofree char *name = namespace_name(host), *path = g_build_filename(folder, name, NULL);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_to("open", error);
    bool ok = setns(file, CLONE_NEWNET) == 0 || fail_to("enter", error);
    close(file);
    return ok;
}

static bool run_batch(const char *folder, const char *program, const GString *commands,
                      GError **error) {
    g_autofree char *path = g_build_filename(folder, "commands", NULL);
    g_autofree char *search = g_strconcat("/usr/sbin:/sbin:", g_getenv("PATH"), NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PATH", search, TRUE);
    const char *arguments[] = {program, "-batch", path, NULL};
    g_autofree char *complaint = NULL;
    int status;
    if (!tn_file_write(path, commands->str, commands->len, error))
        return false;
    if (!g_spawn_sync(folder, (char **)arguments, environment, G_SPAWN_SEARCH_PATH_FROM_ENVP, NULL,
                      NULL, NULL, &complaint, &status, NULL))
        return tn_fail(error, TN_ERROR_IO, "cannot run %s; install iproute2", program);
    return status == 0 || tn_fail(error, TN_ERROR_IO, "%s: %s", program,
                                  g_strdelimit(g_strstrip(complaint), "\n", ' '));
}

typedef struct {
    GString *ip, *tc;
} script;

static script script_new(void) {
    return (script){g_string_new("link set lo up\n"), g_string_new(NULL)};
}

static bool script_run(script commands, const char *folder, GError **error) {
    bool ok =
        run_batch(folder, "ip", commands.ip, error) && run_batch(folder, "tc", commands.tc, error);
    g_string_free(commands.ip, TRUE);
    g_string_free(commands.tc, TRUE);
    return ok;
}

static void add_rack(script commands, const tn_site *site, uint32_t rack) {
    tn_host_mask inside = 0;
    for (tarn_host_id host = 0; host < site->n_hosts; host++)
        inside |= (tn_host_mask)(site->hosts[host].rack == rack) << host;
    g_autofree char *up = g_strdup_printf("up%u", rack), *down = g_strdup_printf("down%u", rack);
    g_string_append_printf(commands.ip,
                           "link add rack%u up type bridge\n"
                           "link add %s master rack%u up type veth peer name %s\n"
                           "link set %s master " TN_NETNS_CORE " up\n",
                           rack, up, rack, down, down);
    tn_shaping_add(commands.tc, up, site->uplink_rates[rack], inside, site->n_hosts);
    tn_shaping_add(commands.tc, down, site->uplink_rates[rack], ~inside, site->n_hosts);
}

/* A bridge takes the lowest address among its ports unless it is given one. */
static script switch_script(const tn_site *site) {
    script commands = script_new();
    g_string_append(commands.ip,
                    "link add " TN_NETNS_CORE " address 02:77:00:00:00:fe up type bridge\n"
                    "address add " TN_NETNS_COORDINATOR "/24 dev " TN_NETNS_CORE "\n"
                    "route replace " TN_NETNS_SUBNET " dev " TN_NETNS_CORE " congctl cubic\n");
    for (uint32_t rack = 0; rack < site->n_racks; rack++)
        add_rack(commands, site, rack);
    for (tarn_host_id host = 0; host < site->n_hosts; host++) {
        g_autofree char *port = g_strdup_printf("port%u", host);
        g_string_append_printf(
            commands.ip, "link add %s master rack%u up type veth peer name eth0 netns ./net-%u\n",
            port, site->hosts[host].rack, host);
        tn_shaping_add(commands.tc, port, site->hosts[host].nic_rate, ~((tn_host_mask)1 << host),
                       site->n_hosts);
    }
    return commands;
}

/* Large segments would make the queues take turns coarsely, and BBR shares links unevenly. */
static script host_script(const tn_site *site, tarn_host_id host) {
    script commands = script_new();
    g_string_append_printf(commands.ip,
                           "address add " TN_NETNS_ADDRESS "/24 dev eth0\n"
                           "link set eth0 gso_max_size 16000 up\n"
                           "route replace " TN_NETNS_SUBNET " dev eth0 congctl cubic\n",
                           host + 1);
    tn_shaping_add(commands.tc, "eth0", site->hosts[host].nic_rate, (tn_host_mask)1 << host,
                   site->n_hosts);
    return commands;
}

bool tn_network_build(const char *folder, const tn_site *site, GArray *held, GError **error) {
    bool ok = become_root(error);
    for (tarn_host_id host = 0; ok && host < site->n_hosts; host++)
        ok = make_namespace(folder, host, held, error);
    ok = ok && make_namespace(folder, TARN_NO_HOST, held, error) &&
         script_run(switch_script(site), folder, error);
    for (tarn_host_id host = 0; ok && host < site->n_hosts; host++)
        ok = tn_network_enter(folder, host, error) &&
             script_run(host_script(site, host), folder, error);
    return ok && tn_network_enter(folder, TARN_NO_HOST, error);
}

static bool read_counter(const char *path, const char *pattern, uint64_t *count, GError **error) {
    g_autofree char *text = tn_file_read_text(path, error);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text)
        return false;
    if (!g_regex_match(regex, text, 0, &match))
        return tn_fail(error, TN_ERROR_IO, "%s: expected a match of %s", path, pattern);
    g_autofree char *digits = g_match_info_fetch(match, 1);
    *count = g_ascii_strtoull(digits, NULL, 10);
    return true;
}

/* RetransSegs is the twelfth of TCP's numbers. */
bool tn_network_read_counters(tn_traffic *traffic, GError **error) {
    return read_counter("/proc/self/net/dev", "eth0: *(\\d+)", &traffic->link_bytes, error) &&
           read_counter("/proc/self/net/snmp", "Tcp:(?: -?\\d+){11} (\\d+)", &traffic->retransmits,
                        error);
}
