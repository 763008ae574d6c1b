#include "fawheel/plan/options.h"

void fw_plan_options_clear(fw_plan_options *options)
{
    fw_strings *lists[] = {&options->only,       &options->variables,  &options->skip,
                           &options->sections,   &options->rocm_archs, &options->native_cuda,
                           &options->native_rocm};
    for (size_t i = 0; i < FW_COUNT(lists); i++)
        fw_strings_clear(lists[i]);
    fw_json_release(&options->paces);
    fw_model_needs_clear(&options->model);
}
