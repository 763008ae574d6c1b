/* The expected names are those that release 0.1.0 prints. */
#include "suite.h"

#include "fawheel/plan/kernel_group.h"
#include "fawheel/plan/plan.h"

/* The cell's former groups, joined by spaces. It has these four keys beside the usual ones. */
static char *former_groups(const fw_key_flag own[4])
{
    const fw_key_flag flags[] = {{"flash-attn", "2.8.3"},
                                 {"python", "3.12"},
                                 {"torch", "2.9.1"},
                                 {"platform", "linux_x86_64"},
                                 own[0],
                                 own[1],
                                 own[2],
                                 own[3]};
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_MATRIX fw_matrix *matrix =
        fw_matrix_load(NULL, (fw_key_flags){flags, FW_COUNT(flags)}, NULL, &err);
    FW_AUTO_FACTS fw_facts *facts = fw_facts_load(NULL, matrix, &err);
    FW_AUTO_PLAN fw_plan *plan =
        fw_plan_make(matrix, facts, &(fw_plan_options){.budget = {1, INT64_C(1) << 33}}, &err);
    FW_AUTO_STRINGS fw_strings names = {0};
    fw_job_former_groups(&plan->jobs.items[0], &names);
    return fw_strings_join(&names, " ");
}

TEST(a_source_as_written_and_without_its_token)
{
    FW_AUTO_FREE char *names = former_groups(
        (fw_key_flag[]){{"source", "https://me:one@github.com/Dao-AILab/flash-attention"},
                        {"cuda", "12.8"},
                        {"head-dims", "64"},
                        {"dtypes", "bf16"}});
    assert_string_equal(names, "fa2.8.0-cu12.8-linux_x86_64-fcb28594 "
                               "fa2.8.0-cu12.8-linux_x86_64-40f9147b");
}

TEST(a_subset_of_ck)
{
    FW_AUTO_FREE char *names = former_groups((fw_key_flag[]){
        {"rocm", "7.1"}, {"rocm-backend", "ck"}, {"archs", "gfx942"}, {"head-dims", "64,128"}});
    assert_contains(names, "fa2.8.3-rocm7.1-linux_x86_64-42e2c13e");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_source_as_written_and_without_its_token),
        cmocka_unit_test(a_subset_of_ck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
