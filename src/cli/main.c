#include "cli.h"

int main(int argc, char **argv)
{
    return fw_cli_main(fw_commands, (const char *const *)argv + (argc > 0));
}
