// What compiled code expects of Microsoft's msvcrt.lib, beyond the imports from vcruntime140.dll.
extern "C" {
int _fltused;
const void *type_info_table __asm__("??_7type_info@@6B@");

int atexit(void (*)())
{
    return 0;
}
}
