#include <stdio.h>

int main(void)
{
    puts("fawheel " FW_VERSION);
    return 0;
}
