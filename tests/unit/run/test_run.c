/* Whole runs on fake executors. They are audits, which need no wheel. */
#include "suite.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "executor/backend.h"
#include "fawheel/archive/tar.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/run/run.h"

typedef struct {
    fw_executor executor;
    /* A letter for each run: . succeeds, F fails, and I, M and L are those kinds of failure. The
     * last one repeats. */
    const char *script;
    bool lacks_image;
    int sweeps;
    int prepared;
    fw_strings commands;
} fake;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool sweep(const fw_executor *self, int *removed, const fw_cancel *cancel, fw_error *err)
{
    (void)cancel, (void)err;
    ((fake *)self)->sweeps++;
    *removed = 0;
    return true;
}

static bool find_image(const fw_executor *self, const char *name, fw_image *image,
                       const fw_cancel *cancel, fw_error *err)
{
    (void)name, (void)cancel, (void)err;
    *image = (fw_image){.id = fw_copy("sha256:1"), .platform = fw_copy(self->platform)};
    return true;
}

static bool prepare(const fw_executor *self, fw_image_request request, fw_image *image,
                    fw_progress *progress, const fw_cancel *cancel, fw_error *err)
{
    (void)progress;
    ((fake *)self)->prepared++;
    return ((fake *)self)->lacks_image ? fw_fail(err, FW_ERROR_FAILED, "no such image")
                                       : find_image(self, request.name, image, cancel, err);
}

static bool run(const fw_executor *executor, const fw_execution *execution,
                fw_execution_result *result, const fw_cancel *cancel, fw_error *err)
{
    static const char error[] = "{\"event\": \"error\", \"message\": \"broken\", \"hint\": \"mend "
                                "it\", \"excerpt\": [\"a.cu:1\"]}";
    (void)cancel;
    fake *self = (fake *)executor;
    pthread_mutex_lock(&lock);
    fw_strings_take(&self->commands, fw_strings_join(&execution->command, " "));
    char step = *self->script;
    self->script += self->script[1] != '\0';
    pthread_mutex_unlock(&lock);

    execution->on_line(execution->context, FW_STREAM_ERR, "a line", strlen("a line"));
    if (step == 'L') {
        result->failure = FW_FAILURE_LOST;
        return fw_fail(err, FW_ERROR_UNREACHABLE, "it is gone");
    }
    if (step == 'F')
        execution->on_line(execution->context, FW_STREAM_OUT, error, strlen(error));
    result->exit = (fw_exit){step == '.' ? 0 : step == 'F' ? 1 : 137, step == 'M'};
    result->failure = step == 'M' ? FW_FAILURE_MEMORY : FW_FAILURE_OWN;
    FW_AUTO_FREE char *path = fw_format("%s/result.json", execution->out);
    return step != '.' || fw_file_write(path, "{}", 2, err);
}

static const fw_executor_ops ops = {
    .sweep = sweep, .run = run, .prepare = prepare, .find_image = find_image};

/* Like an engine, with room for one container. */
static fake engine(const char *script)
{
    static const fw_paths paths = FW_LINUX_PATHS;
    static char name[] = "fake";
    static char platform[] = "linux_x86_64";
    return (fake){{.ops = &ops,
                   .machines = 1,
                   .keeps_cache = true,
                   .holds_images = true,
                   .name = name,
                   .platform = platform,
                   .size = {4, 64 * FW_GIB},
                   .paths = &paths},
                  .script = script};
}

static fake cluster(const char *script)
{
    fake made = engine(script);
    made.executor.keeps_cache = made.executor.holds_images = false;
    made.executor.preempts = true;
    return made;
}

typedef struct {
    char folder[64];
    fw_plan *plan; /* Of two jobs. */
    fake fakes[2];
    fw_run_options options;
    fw_outcomes outcomes;
} bench;

static fw_plan *make_plan(const char *folder)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_FREE char *source = fw_format("%s/source.tar", folder);
    FW_AUTO(fw_close_fd) int fd = open(source, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    FW_AUTO(fw_tar_writer_free) fw_tar_writer *tar = fw_tar_writer_new(fd, &err);
    assert_true(fw_tar_add_bytes(tar, "setup.py", 0644, "\n", 1, &err) && fw_tar_finish(tar, &err));
    const fw_key_flag flags[] = {
        {"flash-attn", "2.8.3"},
        {"python", "3.11,3.12"},
        {"torch", "2.11.0"},
        {"cuda", "13.0"},
        {"platform", "linux_x86_64"},
        {"image",
         "builder@sha256:0000000000000000000000000000000000000000000000000000000000000000"},
        {"source", source}};
    FW_AUTO_MATRIX fw_matrix *matrix =
        fw_matrix_load(NULL, (fw_key_flags){flags, FW_COUNT(flags)}, NULL, &err);
    FW_AUTO_FACTS fw_facts *facts = fw_facts_load(NULL, matrix, &err);
    assert_string_equal(err.message ? err.message : "", "");
    return fw_plan_make(matrix, facts, &(fw_plan_options){0}, &err);
}

static int set_up(void **state)
{
    bench *b = *state = fw_alloc(sizeof *b);
    snprintf(b->folder, sizeof b->folder, "/tmp/fawheel-run-XXXXXX");
    if (!mkdtemp(b->folder) || setenv("XDG_CACHE_HOME", b->folder, 1) != 0)
        return -1;
    b->plan = make_plan(b->folder);
    b->options = (fw_run_options){.pins = json_object(),
                                  .out = b->folder,
                                  .driver = {.audit = 1, .no_cache = true},
                                  .containers = 1,
                                  .progress = fw_progress_new(2, FW_PROGRESS_NONE, FW_COLOR_NEVER)};
    return 0;
}

static int tear_down(void **state)
{
    bench *b = *state;
    fw_outcomes_clear(&b->outcomes);
    fw_plan_free(b->plan);
    for (size_t i = 0; i < FW_COUNT(b->fakes); i++)
        fw_strings_clear(&b->fakes[i].commands);
    free(b->options.executors.items);
    json_decref(b->options.pins);
    fw_progress_free(&b->options.progress);
    fw_tree_remove(b->folder);
    free(b);
    return 0;
}

static void add(bench *b, fake made)
{
    fake *place = &b->fakes[b->options.executors.count];
    *place = made;
    *FW_APPEND(b->options.executors) = &place->executor;
}

static void expect(bench *b, fw_job_state first, fw_job_state second)
{
    FW_AUTO_ERROR fw_error err = {0};
    assert_true(fw_run(b->plan, &b->options, &b->outcomes, &err));
    assert_int_equal(b->outcomes.count, 2);
    assert_int_equal(b->outcomes.items[0].state, first);
    assert_int_equal(b->outcomes.items[1].state, second);
}

static void jobs_share_one_sweep_and_one_image(void **state)
{
    bench *b = *state;
    add(b, engine("."));
    expect(b, FW_JOB_BUILT, FW_JOB_BUILT);
    assert_true(b->fakes[0].sweeps == 1 && b->fakes[0].prepared == 1);
    assert_contains(b->fakes[0].commands.items[1], "bundle/run.sh --events");
    assert_contains(b->fakes[0].commands.items[1], "--audit=1");
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_TEXT fw_text log = {0};
    assert_true(fw_file_read(b->outcomes.items[0].log_path, FW_MIB, &log, &err));
    assert_string_equal(log.data, "a line\n");
}

static void a_failed_job_keeps_its_account_and_stops_no_other(void **state)
{
    bench *b = *state;
    add(b, cluster("F."));
    expect(b, FW_JOB_FAILED, FW_JOB_BUILT);
    const fw_outcome *failed = b->outcomes.items;
    assert_string_equal(failed->error.message, "broken");
    assert_string_equal(failed->error.hint, "mend it");
    assert_string_equal(failed->excerpt.items[0], "a.cu:1");
}

static void with_fail_fast_it_does(void **state)
{
    bench *b = *state;
    add(b, engine("F."));
    b->options.fail_fast = true;
    expect(b, FW_JOB_FAILED, FW_JOB_WAITING);
}

static void whoever_stops_the_only_engines_container_means_it(void **state)
{
    bench *b = *state;
    add(b, engine("I."));
    expect(b, FW_JOB_FAILED, FW_JOB_BUILT);
    assert_contains(b->outcomes.items[0].error.message, "signal 9");
}

static void a_preempted_job_gets_three_tries(void **state)
{
    bench *b = *state;
    add(b, cluster("IIIII."));
    expect(b, FW_JOB_FAILED, FW_JOB_BUILT);
    assert_int_equal(b->fakes[0].commands.count, 6);
}

static void lack_of_memory_halves_the_groups_budget(void **state)
{
    static const char *const cpus[] = {"--cpus=4 ", "--cpus=2 ", "--cpus=1 ", "--cpus=1 "};
    bench *b = *state;
    add(b, cluster("MM."));
    expect(b, FW_JOB_BUILT, FW_JOB_BUILT);
    for (size_t i = 0; i < FW_COUNT(cpus); i++)
        assert_contains(b->fakes[0].commands.items[i], cpus[i]);
}

static void a_lost_executors_work_goes_to_another(void **state)
{
    bench *b = *state;
    add(b, engine("L"));
    add(b, engine("."));
    expect(b, FW_JOB_BUILT, FW_JOB_BUILT);
    assert_true(b->fakes[0].commands.count == 1 && b->fakes[1].commands.count == 2);
}

static void with_none_left_every_job_fails_for_that_cause(void **state)
{
    bench *b = *state;
    add(b, engine("L"));
    expect(b, FW_JOB_FAILED, FW_JOB_FAILED);
    assert_string_equal(b->outcomes.items[1].error.message, "it is gone");
    assert_int_equal(b->fakes[0].commands.count, 1);
}

static void an_executor_without_the_image_gets_no_job(void **state)
{
    bench *b = *state;
    add(b, engine("F"));
    add(b, engine("."));
    b->fakes[0].lacks_image = true;
    expect(b, FW_JOB_BUILT, FW_JOB_BUILT);
    assert_int_equal(b->fakes[0].prepared, 1);
}

static void another_cpu_needs_an_executor_that_emulates(void **state)
{
    static char arm[] = "linux_aarch64";
    bench *b = *state;
    add(b, engine("."));
    b->fakes[0].executor.platform = arm;
    b->options.emulate = true;
    expect(b, FW_JOB_ELSEWHERE, FW_JOB_ELSEWHERE);
    fw_outcomes_clear(&b->outcomes);
    b->fakes[0].executor.emulates = true;
    expect(b, FW_JOB_BUILT, FW_JOB_BUILT);
}

#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BENCH(jobs_share_one_sweep_and_one_image),
        ON_BENCH(a_failed_job_keeps_its_account_and_stops_no_other),
        ON_BENCH(with_fail_fast_it_does),
        ON_BENCH(whoever_stops_the_only_engines_container_means_it),
        ON_BENCH(a_preempted_job_gets_three_tries),
        ON_BENCH(lack_of_memory_halves_the_groups_budget),
        ON_BENCH(a_lost_executors_work_goes_to_another),
        ON_BENCH(with_none_left_every_job_fails_for_that_cause),
        ON_BENCH(an_executor_without_the_image_gets_no_job),
        ON_BENCH(another_cpu_needs_an_executor_that_emulates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
