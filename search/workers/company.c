#include "search/workers/company.h"

#include "search/halt.h"

enum { IDLE_PERCENT = 5 };

/* The driver averages the load over up to a second, so our own work takes that long to fade. */
constexpr double fading_s = 2;
constexpr double glance_s = 0.02;

int company_count(struct device *device)
{
    return device->ops->count_processes ? device->ops->count_processes(device) : 1;
}

static bool load_stays_up(struct device *device)
{
    const double end = clock_seconds() + fading_s;
    while (device->ops->load_percent(device) > IDLE_PERCENT) {
        if (clock_seconds() > end)
            return true;
        halt_sleep(glance_s, nullptr);
    }
    return false;
}

enum company company_find(struct device *device)
{
    const int count = company_count(device);
    if (count != 1 && load_stays_up(device))
        return COMPANY_BUSY;
    return count > 1 ? COMPANY_IDLE : COMPANY_NONE;
}

enum company company_since(struct device *device, int count)
{
    const int now = company_count(device);
    if (now > 1 && now >= count)
        return company_find(device);
    /* One that has left can no longer show what it did. */
    return count > 1 ? COMPANY_BUSY : COMPANY_NONE;
}
