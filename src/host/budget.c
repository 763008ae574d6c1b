#include "fawheel/host/budget.h"

#include "fawheel/base/units.h"

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Zero is "not known" on either side. */
static int64_t capped(int64_t amount, int64_t cap)
{
    return amount && cap ? least(amount, cap) : most(amount, cap);
}

fw_resources fw_budget(fw_resources engine, fw_resources cap)
{
    int64_t memory = capped(engine.memory, cap.memory);
    int64_t reserve = least(most(memory / 10, FW_GIB), memory / 2);
    return (fw_resources){(int)capped(engine.cpus, cap.cpus), memory - reserve};
}

/* nvcc's threads only split a unit by target, and idle through its serial phases. More units at
 * a time keep every core busy, so all of the budget goes to those. */
fw_parallelism fw_budget_parallelism(fw_resources budget, int64_t peak, fw_parallelism forced)
{
    int threads = forced.nvcc_threads ? forced.nvcc_threads : 1;
    int64_t slots = least(budget.cpus, budget.memory / peak);
    int jobs = forced.max_jobs ? forced.max_jobs : (int)most(slots / threads, 1);
    return (fw_parallelism){jobs, threads};
}
