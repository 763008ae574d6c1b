/* What the command line cannot reach; tests/cli/plan/ covers the rest. */
#include "plan/cost.h"
#include "suite.h"

#include "fawheel/plan/plan.h"

static fw_plan *plan_for(fw_key_flags flags, const fw_plan_options *options)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_MATRIX fw_matrix *matrix = fw_matrix_load(NULL, flags, NULL, &err);
    FW_AUTO_FACTS fw_facts *facts = fw_facts_load(NULL, matrix, &err);
    assert_string_equal(err.message ? err.message : "", "");
    return fw_plan_make(matrix, facts, options, &err);
}

#define PLAN(options, ...) \
    plan_for((fw_key_flags){(const fw_key_flag[]){__VA_ARGS__}, \
                            FW_COUNT(((const fw_key_flag[]){__VA_ARGS__}))}, \
             options)

static void assert_list(const fw_strings *list, const char *expected)
{
    FW_AUTO_FREE char *joined = fw_strings_join(list, " ");
    assert_string_equal(joined, expected);
}

TEST(the_drivers_document_is_complete)
{
    fw_plan_options options = {.budget = {2, INT64_C(1) << 37}};
    FW_AUTO_PLAN fw_plan *plan =
        PLAN(&options, {"flash-attn", "2.8.3"}, {"python", "3.12"}, {"torch", "2.11.0"},
             {"cuda", "13.0"}, {"platform", "linux_x86_64"}, {"archs", "90"}, {"head-dims", "128"},
             {"dtypes", "bf16"}, {"disable", "alibi"}, {"torch-index", "pypi"});
    FW_AUTO_JSON json_t *document = fw_job_document(&plan->jobs.items[0]);
    FW_AUTO_FREE char *json = json_dumps(document, JSON_COMPACT);
    FW_AUTO_FREE char *text = fw_replace(json, "\"", "");
    assert_string_equal(
        text, "{id:fa2.8.3-cp312-torch2.11.0-cu13.0-linux_x86_64,"
              "wheel:flash_attn-2.8.3+cu130torch2.11.sm90.hdim128.bf16.noalibi-cp312-cp312-"
              "linux_x86_64.whl,label:cu130torch2.11.sm90.hdim128.bf16.noalibi,backend:cuda,"
              "platform:linux_x86_64,python:3.12,torch:2.11.0,toolkit:13.0,"
              "torch_index:{kind:pypi,location:null},max_gcc:15,directory:.,package:flash_attn,"
              "module:flash_attn_2_cuda,remove:[flash_attn/cute],archs:[90],"
              "env:{FLASH_ATTN_CUDA_ARCHS:90,FLASH_ATTENTION_FORCE_BUILD:TRUE,"
              "BUILD_TARGET:cuda,MAX_JOBS:2,NVCC_THREADS:1,"
              "FLASH_ATTN_LOCAL_VERSION:cu130torch2.11.sm90.hdim128.bf16.noalibi},"
              "defines:[FLASHATTENTION_DISABLE_ALIBI],head_dims:[128],"
              "dtypes:[bf16],patches:[],compiler_patches:[],"
              "repair_excludes:[libc10*,libtorch*,libcu*,libnv*]}");
}

TEST(each_backend_needs_only_its_own_submodule)
{
    fw_plan_options options = {0};
    FW_AUTO_PLAN fw_plan *rocm =
        PLAN(&options, {"flash-attn", "2.8.3"}, {"python", "3.12"}, {"torch", "2.9.1"},
             {"rocm", "7.2"}, {"rocm-backend", "ck triton"}, {"platform", "linux_x86_64"});
    assert_list(&rocm->jobs.items[0].submodules, "csrc/composable_kernel");
    assert_list(&rocm->jobs.items[0].unneeded_submodules, "csrc/cutlass");
    assert_list(&rocm->jobs.items[1].submodules, "");
    assert_list(&rocm->jobs.items[1].unneeded_submodules, "csrc/cutlass csrc/composable_kernel");

    FW_AUTO_PLAN fw_plan *cuda = PLAN(&options, {"flash-attn", "1.0.9 2.8.3"}, {"python", "3.10"},
                                      {"torch", "2.1.2"}, {"cuda", "11.8"});
    assert_list(&cuda->jobs.items[0].submodules, "csrc/flash_attn/cutlass");
    assert_list(&cuda->jobs.items[1].submodules, "csrc/cutlass");
    assert_list(&cuda->jobs.items[1].unneeded_submodules, "csrc/composable_kernel");
}

TEST(native_needs_a_gpu_of_the_cells_vendor)
{
    FW_AUTO_PLAN_OPTIONS fw_plan_options options = {0};
    fw_strings_add(&options.native_cuda, "90");
    for (size_t gpus = 0; gpus <= 1; gpus++) {
        FW_AUTO_PLAN fw_plan *plan =
            PLAN(&options, {"flash-attn", "2.8.3"}, {"python", "3.12"}, {"torch", "2.9.1"},
                 {"rocm", "7.2"}, {"archs", "native"}, {"platform", "linux_x86_64"});
        assert_int_equal(plan->jobs.count, gpus);
        if (gpus)
            assert_string_equal(fw_json_string(plan->jobs.items[0].env, "GPU_ARCHS"), "gfx942");
        else
            assert_contains(plan->refused.items[0].reason, "no AMD GPU");
        fw_strings_add(&options.native_rocm, "gfx942");
    }
}

TEST(dropping_a_job_takes_its_cells_and_its_cost_along)
{
    fw_plan_options options = {0};
    FW_AUTO_PLAN fw_plan *plan = PLAN(&options, {"flash-attn", "2.8.3"}, {"python", "3.12"},
                                      {"torch", "2.9.0 2.9.1 2.10.0"}, {"cuda", "12.8"});
    assert_int_equal(fw_plan_estimate(plan).units, 144);
    FW_AUTO_JSON json_t *found = json_pack("{s{}}", plan->jobs.items[0].id);
    fw_plan_drop_published(plan, found);
    assert_int_equal(plan->cells, 1);
    assert_string_equal(plan->jobs.items[0].torch, "2.10.0");
    assert_int_equal(fw_plan_estimate(plan).units, 72);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_drivers_document_is_complete),
        cmocka_unit_test(each_backend_needs_only_its_own_submodule),
        cmocka_unit_test(native_needs_a_gpu_of_the_cells_vendor),
        cmocka_unit_test(dropping_a_job_takes_its_cells_and_its_cost_along),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
