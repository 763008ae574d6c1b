#include "store/objects/s3_signature.h"

#include "fawheel/base/sha256.h"
#include "suite.h"

/* The request, the keys and the result are those of "GET Bucket (List Objects)" in AWS's examples
 * of Signature Version 4. */
TEST(the_signature_is_that_of_the_published_example)
{
    const fw_s3_login login = {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
                               NULL, "us-east-1"};
    FW_AUTO_STRINGS fw_strings headers = {0};
    fw_s3_sign(&login, "GET", "https://examplebucket.s3.amazonaws.com/?max-keys=2&prefix=J",
               fw_sha256("", 0).hex, 1369353600, &headers);
    assert_true(fw_ends_with(headers.items[headers.count - 1],
                             "=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_signature_is_that_of_the_published_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
