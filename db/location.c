#include "db/location.h"

#include <errno.h>
#include <glib.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The f_type of statfs(). Most of these are not in <linux/magic.h>. */
static const uint32_t network_types[] = {
    0x00006969, /* NFS, which is also EFS, Filestore and VAST */
    0x0bd00bd0, /* Lustre */
    0x47504653, /* GPFS */
    0x19830326, /* BeeGFS */
    0x00c36400, /* CephFS */
    0xaad7aaea, /* PanFS */
    0x18031977, /* WekaFS */
    0x20030528, /* OrangeFS */
    0x01161970, /* GFS2 */
    0x7461636f, /* OCFS2 */
    0x5346414f, /* OpenAFS */
    0x6b414653, /* the kernel's AFS */
    0xff534d42, /* CIFS */
    0xfe534d42, /* SMB 2 and 3 */
    0x01021997, /* 9P */
    0x65735546, /* FUSE, which may be anything: GlusterFS, JuiceFS, sshfs, a bucket */
};

/* A folder that does not exist will be made on the file system of its closest ancestor. */
static bool is_on_network(const char *folder)
{
    g_autofree char *path = g_canonicalize_filename(folder, nullptr);
    struct statfs system = {};
    while (statfs(path, &system) != 0 && strcmp(path, "/") != 0) {
        g_autofree char *missing = path;
        path = g_path_get_dirname(missing);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(network_types); i++) {
        if ((uint32_t)system.f_type == network_types[i])
            return true;
    }
    return false;
}

bool location_is_shared(const char *folder, bool *shared, struct tt_error *error)
{
    const char *mode = g_getenv("TILETUNE_DB_MODE");
    if (!mode || !*mode) {
        *shared = is_on_network(folder);
        return true;
    }
    *shared = strcmp(mode, "network") == 0;
    return *shared || strcmp(mode, "local") == 0 ||
           tt_fail(error, TT_BAD_INPUT, "TILETUNE_DB_MODE is '%s': give network or local", mode);
}

/* Some clusters point TMPDIR at a network file system. */
static const char *scratch_folder(void)
{
    const char *const choices[] = {g_getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (choices[i] && access(choices[i], W_OK | X_OK) == 0 && !is_on_network(choices[i]))
            return choices[i];
    }
    return g_get_tmp_dir();
}

char *location_private(const char *name, struct tt_error *error)
{
    g_autofree char *own =
        g_strdup_printf("%s/tiletune-%u-%s", scratch_folder(), geteuid(), g_get_host_name());
    struct stat status;
    const char *fault = nullptr;
    if ((mkdir(own, 0700) != 0 && errno != EEXIST) || lstat(own, &status) != 0)
        fault = g_strerror(errno);
    else if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 0022))
        fault = "it is not yours alone"; /* others could plant binaries in it */
    else
        return g_build_filename(own, name, nullptr);
    tt_fail(error, TT_ENVIRONMENT,
            "cannot keep a copy of the database in %s: %s; set TMPDIR to a local folder", own,
            fault);
    return nullptr;
}
