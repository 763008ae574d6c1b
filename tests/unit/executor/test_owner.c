#include "suite.h"

#include <time.h>

#include "executor/owner.h"

#define UNUSED_PID "2147483647" /* Above the kernel's maximum. */

/* Judges a container with this process's labels, and `changes` to them: JSON with single
 * quotes, and @ for the labels' prefix. */
static bool judged_dead(const char *changes, const char *status, json_int_t created)
{
    FW_AUTO_JSON json_t *self = fw_owner_labels();
    json_object_set_new(self, FW_OWNER_LABEL ".host", json_string("here"));
    FW_AUTO_FREE char *quoted = fw_replace(changes, "'", "\"");
    FW_AUTO_FREE char *named = fw_replace(quoted, "@", FW_OWNER_LABEL);
    FW_AUTO_JSON json_t *changed = json_loads(named, 0, NULL);
    json_t *labels = json_copy(self);
    assert_int_equal(json_object_update(labels, changed), 0);
    FW_AUTO_JSON json_t *container =
        json_pack("{so ss sI}", "Labels", labels, "State", status, "Created", created);
    return fw_owner_is_dead(container, self);
}

TEST(a_process_is_dead_once_its_id_is_free_or_reused)
{
    assert_false(judged_dead("{}", "exited", 0));
    assert_true(judged_dead("{'@.pid': '" UNUSED_PID "'}", "running", 0));
    assert_true(judged_dead("{'@.started': '0'}", "running", 0));
}

TEST(what_cannot_be_known_is_alive)
{
    static const char *const doubts[] = {
        "{'@.pid': '" UNUSED_PID "', '@.namespace': 'pid:[1]'}",
        "{'@.pid': '" UNUSED_PID "', '@.namespace': null}",
        "{'@.pid': '" UNUSED_PID "', '@.boot': null}",
        "{'@.pid': '" UNUSED_PID "', '@.boot': 'other', '@.host': 'there'}",
        "{'@.pid': '" UNUSED_PID "', '@': '2'}",
        "{'@.pid': '-5'}",
        "{'@.pid': null}",
        "{'@.started': null}",
    };
    for (size_t i = 0; i < FW_COUNT(doubts); i++)
        assert_false(judged_dead(doubts[i], "exited", 0));
}

TEST(an_earlier_boot_is_told_from_a_clone)
{
    assert_true(judged_dead("{'@.boot': 'other'}", "exited", 0));
    assert_false(judged_dead("{'@.boot': 'other'}", "running", 0));
    assert_false(judged_dead("{'@.boot': 'other'}", "exited", time(NULL)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_is_dead_once_its_id_is_free_or_reused),
        cmocka_unit_test(what_cannot_be_known_is_alive),
        cmocka_unit_test(an_earlier_boot_is_told_from_a_clone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
