/* packs_probe OWNER/NAME TAG FOLDER GROUP [FORMER]...: does with packs what a run does. FOLDER has
 * those that it has compiled. Prints the members that it had fetched, and how many kernels a wheel
 * for the variable HEAD_DIM in bf16, or else a complete one of three kernels, would still lack. */
#include <stdio.h>
#include <unistd.h>

#include "fawheel/cache/missing_kernels.h"

static int count_missing(fw_packs *packs, const char *group)
{
    FW_AUTO_STRINGS fw_strings head_dims = {0}, dtypes = {0};
    if (fw_getenv("HEAD_DIM")) {
        fw_strings_add(&head_dims, fw_getenv("HEAD_DIM"));
        fw_strings_add(&dtypes, "bf16");
    }
    const fw_job *job = &(fw_job){.kernel_group = (char *)group,
                                  .head_dims = head_dims,
                                  .dtypes = dtypes,
                                  .units = head_dims.count ? 1 : 3};
    return fw_missing_kernels(&(fw_group_jobs){&job, 1}, packs);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO(fw_progress_free)
    fw_progress *progress = fw_progress_new(STDERR_FILENO, FW_PROGRESS_PLAIN, FW_COLOR_NEVER);
    FW_AUTO(fw_store_close)
    fw_store *store = fw_store_open(&(fw_store_options){.address = argv[1]}, &err);
    const fw_packs_options options = {.store = store, .release = argv[2], .progress = progress};
    FW_AUTO(fw_packs_close) fw_packs *packs = store ? fw_packs_open(&options, &err) : NULL;
    if (packs) {
        fw_packs_prefetch(packs, argv[4], &(fw_strings){argv + 5, (size_t)argc - 5});
        FW_AUTO_JSON json_t *result =
            json_pack("{sosi}", "fetched", fw_packs_kernels(packs, argv[4]), "missing",
                      count_missing(packs, argv[4]));
        json_dumpf(result, stdout, 0);
        fw_packs_take(packs, argv[4], argv[3], NULL);
    }
    if (packs && fw_packs_publish(packs, &err))
        return 0;
    fw_progress_error(progress, &err);
    return 1;
}
