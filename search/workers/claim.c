#include "search/workers/claim.h"

#include <errno.h>
#include <glib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int claim_take(const char *gpu_uuid)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    g_snprintf(&name.sun_path[1], sizeof name.sun_path - 1, "tiletune/%s", gpu_uuid);
    const int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (claim < 0 || bind(claim, (struct sockaddr *)&name, sizeof name) == 0)
        return claim;
    const int cause = errno;
    close(claim);
    errno = cause;
    return -1;
}
