#include "engine/netns/groups.h"

#include "base/file.h"
#include "engine/netns/folder.h"
#include "model/record/record.h"

#include <errno.h>
#include <ftw.h>
#include <linux/magic.h>
#include <math.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define ROOT "/sys/fs/cgroup"

/* A longer period lets short work run at full speed; a shorter one is below the kernel's tick. */
static const double PERIOD_US = 20000;
/* The kernel's bounds. */
static const double LEAST_QUOTA_US = 1000, LONGEST_PERIOD_US = 1e6;

static bool is_unified(void) {
    struct statfs status;
    return statfs(ROOT, &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC;
}

static bool make_group(const char *path, GError **error) {
    return mkdir(path, 0755) == 0 || errno == EEXIST || tn_file_fail(path, error);
}

/* Version 2 gives a group's children only the controllers that it passes on. */
static bool pass_on(const char *group, const char *controller, GError **error) {
    return !is_unified() ||
           tn_kernel_write(group, "cgroup.subtree_control", error, "+%s", controller);
}

/* The root group is not ours to change. systemd enables a controller there only once a unit uses
 * it, and until then the kernel answers that there is no such file. */
static bool inherit(const char *top, const char *controller, GError **error) {
    if (pass_on(top, controller, error))
        return true;
    g_prefix_error(error, "expected \"%s\" in " ROOT "/cgroup.subtree_control: ", controller);
    return false;
}

static char *host_group(const char *folder, const char *controller, tarn_host_id host) {
    return g_strdup_printf("%s/%s/host%u", folder, controller, host);
}

static bool make_host_groups(const char *folder, const char *controller, const char *v1_root,
                             const tn_site *site, GError **error) {
    g_autofree char *name = g_path_get_basename(folder);
    g_autofree char *top = g_build_filename(is_unified() ? ROOT : v1_root, name, NULL);
    if (!tn_folder_link(folder, controller, top, error) || !make_group(top, error) ||
        !inherit(top, controller, error))
        return false;
    for (tarn_host_id host = 0; host < site->n_hosts; host++) {
        g_autofree char *group = host_group(folder, controller, host);
        if (!make_group(group, error))
            return false;
    }
    return true;
}

static bool make_cpu_group(const char *group, double share, double period_us, GError **error) {
    if (!make_group(group, error))
        return false;
    if (is_unified())
        return tn_kernel_write(group, "cgroup.type", error, "threaded");
    return tn_kernel_write(group, "cpu.cfs_period_us", error, "%.0f", period_us) &&
           tn_kernel_write(group, "cpu.cfs_quota_us", error, "%.0f", share * period_us);
}

/* Version 2 shows cpu.max only once the threaded parent passes the controller on. */
static bool add_quota(const char *parent, const char *name, double share, double period_us,
                      GError **error) {
    g_autofree char *group = g_build_filename(parent, name, NULL);
    return make_cpu_group(group, share, period_us, error) && pass_on(parent, "cpu", error) &&
           (!is_unified() ||
            tn_kernel_write(group, "cpu.max", error, "%.0f %.0f", share * period_us, period_us));
}

static bool limit_host(const char *folder, tarn_host_id id, const tn_site_host *host,
                       GError **error) {
    double period_us = CLAMP(ceil(LEAST_QUOTA_US / host->core_speed), PERIOD_US, LONGEST_PERIOD_US);
    g_autofree char *group = host_group(folder, "cpu", id);
    g_autofree char *cores = g_build_filename(group, "cpu", NULL);
    if (!add_quota(group, "cpu", host->cores * host->core_speed, period_us, error))
        return false;
    for (uint32_t thread = 0; thread < host->n_threads; thread++) {
        g_autofree char *name = g_strdup_printf("thread%u", thread);
        if (!add_quota(cores, name, host->core_speed, period_us, error))
            return false;
    }
    return true;
}

bool tn_groups_limit_cpu(const char *folder, const tn_site *site, GError **error) {
    if (!make_host_groups(folder, "cpu", ROOT "/cpu", site, error))
        return false;
    for (tarn_host_id host = 0; host < site->n_hosts; host++) {
        if (site->hosts[host].n_threads > 0 && !limit_host(folder, host, &site->hosts[host], error))
            return false;
    }
    return true;
}

bool tn_groups_prepare_io(const char *folder, const tn_site *site, GError **error) {
    return make_host_groups(folder, "io", ROOT "/blkio", site, error);
}

bool tn_groups_limit_disk(const char *folder, tarn_host_id host, dev_t device, double rate,
                          GError **error) {
    g_autofree char *group = host_group(folder, "io", host);
    bool is_v2 = is_unified();
    return tn_kernel_write(group, is_v2 ? "io.max" : "blkio.throttle.read_bps_device", error,
                           "%u:%u %s%.0f", major(device), minor(device), is_v2 ? "rbps=" : "",
                           ceil(rate));
}

static int remove_group(const char *path, G_GNUC_UNUSED const struct stat *status, int kind,
                        G_GNUC_UNUSED struct FTW *place) {
    return kind == FTW_DP ? rmdir(path) : 0;
}

/* A group stays busy for a moment after its last process has been reaped. */
static bool remove_tree(const char *folder, const char *controller) {
    enum { OPEN_FOLDERS = 8, TRIES = 100, PAUSE_US = 20 * 1000 };
    g_autofree char *link = g_build_filename(folder, controller, NULL);
    g_autofree char *top = g_file_read_link(link, NULL);
    for (int i = 0; top && i < TRIES; i++) {
        if (nftw(top, remove_group, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT)
            return true;
        g_usleep(PAUSE_US);
    }
    return !top;
}

bool tn_groups_remove(const char *folder) {
    bool is_cpu_gone = remove_tree(folder, "cpu");
    return remove_tree(folder, "io") && is_cpu_gone;
}

static bool join_process(const char *folder, const char *controller, tarn_host_id host,
                         GError **error) {
    g_autofree char *group = host_group(folder, controller, host);
    return tn_kernel_write(group, "cgroup.procs", error, "%d", getpid());
}

bool tn_groups_join(const char *folder, tarn_host_id host, unsigned enforced, GError **error) {
    return (!(enforced & TN_ENFORCED_CPU) || join_process(folder, "cpu", host, error)) &&
           (!(enforced & TN_ENFORCED_DISKS) || join_process(folder, "io", host, error));
}

bool tn_groups_join_cpu(const char *folder, tarn_host_id host, size_t thread, GError **error) {
    g_autofree char *group = g_strdup_printf("%s/cpu/host%u/cpu/thread%zu", folder, host, thread);
    return tn_kernel_write(group, is_unified() ? "cgroup.threads" : "tasks", error, "0");
}
