#include "engine/netns/devices.h"

#include "base/file.h"
#include "engine/netns/folder.h"
#include "engine/netns/groups.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOP_PATH "/dev/loop"
#define LINK_PREFIX "disk-"

static int control(unsigned long request, long number) {
    int file = open(LOOP_PATH "-control", O_RDWR | O_CLOEXEC);
    if (file < 0)
        return -1;
    int result = ioctl(file, request, number), cause = errno;
    close(file);
    errno = cause;
    return result;
}

static char *link_name(tarn_host_id host, uint32_t disk) {
    return g_strdup_printf(LINK_PREFIX "%u-%u", host, disk);
}

static bool attach_memory(int device) {
    int memory = memfd_create("tarn-disk", MFD_CLOEXEC);
    struct loop_config config = {.fd = (unsigned)memory, .info.lo_flags = LO_FLAGS_AUTOCLEAR};
    bool ok =
        ftruncate(memory, TN_DEVICE_BYTES) == 0 && ioctl(device, LOOP_CONFIGURE, &config) == 0;
    close(memory);
    return ok;
}

static bool make_device(const char *folder, tarn_host_id host, uint32_t disk, double rate,
                        GArray *held, GError **error) {
    int number = control(LOOP_CTL_ADD, -1);
    if (number < 0)
        return tn_fail(error, TN_ERROR_IO, "cannot add a loop device: %s", g_strerror(errno));
    g_autofree char *path = g_strdup_printf(LOOP_PATH "%d", number), *name = link_name(host, disk);
    if (!tn_folder_link(folder, name, path, error))
        return false;
    int device = open(path, O_RDWR | O_CLOEXEC);
    if (device >= 0)
        g_array_append_val(held, device);
    struct stat status;
    if (device < 0 || !attach_memory(device) || fstat(device, &status) != 0)
        return tn_file_fail(path, error);
    return tn_groups_limit_disk(folder, host, status.st_rdev, rate, error);
}

bool tn_devices_make(const char *folder, const tn_site *site, GArray *held, GError **error) {
    if (!tn_groups_prepare_io(folder, site, error))
        return false;
    for (tarn_host_id host = 0; host < site->n_hosts; host++) {
        for (uint32_t disk = 0; disk < site->hosts[host].n_disks; disk++) {
            double rate = site->hosts[host].disk_rates[disk];
            if (isfinite(rate) && !make_device(folder, host, disk, rate, held, error))
                return false;
        }
    }
    return true;
}

/* The kernel refuses to remove a device that is open: udev looks at each for a moment after it is
 * detached, and somebody else may have taken it for good. */
static void remove_device(long number, int *tries_left) {
    enum { PAUSE_US = 20 * 1000 };
    while (control(LOOP_CTL_REMOVE, number) < 0 && errno == EBUSY && (*tries_left)-- > 0)
        g_usleep(PAUSE_US);
}

void tn_devices_remove(const char *folder) {
    enum { TRIES = 100 };
    int tries_left = TRIES;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *link = g_build_filename(folder, name, NULL);
        g_autofree char *path =
            g_str_has_prefix(name, LINK_PREFIX) ? g_file_read_link(link, NULL) : NULL;
        if (path && g_str_has_prefix(path, LOOP_PATH))
            remove_device(strtol(path + strlen(LOOP_PATH), NULL, 10), &tries_left);
    }
}

bool tn_devices_open(const char *folder, tarn_host_id host, uint32_t disk, int *device,
                     GError **error) {
    g_autofree char *name = link_name(host, disk), *path = g_build_filename(folder, name, NULL);
    *device = -1;
    return !g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
           (*device = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC)) >= 0 ||
           tn_file_fail(path, error);
}
