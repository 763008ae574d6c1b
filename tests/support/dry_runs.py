"""The shape of what compilers print for a dry run that makes /o/unit.o."""

_CICC = (
    '#$ gcc -D__CUDA_ARCH__={0}0 -D__CUDA_ARCH_LIST__=800,900 -E "/s/a b.cu" '
    '-o "/o/unit.o.{0}.ii"\n'
    '#$ "$CICC_PATH/cicc" -arch compute_{0} --module_id_file_name "/o/unit.o.id" '
    '--gen_c_file_name "/o/unit.o.{0}.c" --stub_file_name "/o/unit.o.{0}.stub.c" '
    '--gen_device_file_name "/o/unit.o.{0}.gpu" "/o/unit.o.{0}.ii" -o "/o/unit.o.{0}.ptx"\n'
    '#$ ptxas -arch=sm_{0} "/o/unit.o.{0}.ptx" -o "/o/unit.o.{0}.cubin"\n'
)
NVCC = (
    "#$ CICC_PATH=/cuda/nvvm/bin\n"
    '#$ gcc -D__CUDA_ARCH_LIST__=800,900 -E "/s/a b.cu" -o "/o/unit.o.host.ii"\n'
    '#$ cudafe++ --gen_c_file_name "/o/unit.o.cpp" --stub_file_name "unit.o.90.stub.c" '
    '--gen_module_id_file --module_id_file_name "/o/unit.o.id" "/o/unit.o.host.ii"\n'
    + _CICC.format(80)
    + _CICC.format(90)
    + '#$ fatbinary "--image3=file=/o/unit.o.80.cubin" --embedded-fatbin="/o/unit.o.fatbin.c"\n'
    '#$ gcc -c -x c++ "/o/unit.o.cpp" -o "/o/unit.o"\n'
    "#$ rm /o/unit.o.id\n"
)
CLANG = """clang version 21
 "/bin/clang" "-cc1" "-emit-obj" "-fcuda-is-device" "-target-cpu" "gfx942" "-o" "/o/a-1.o" "-x" "hip" "/s/a.cu"
 "/bin/lld" "-o" "/o/a-2.out" "/o/a-1.o"
 "/bin/clang" "-cc1" "-emit-obj" "-o" "/o/unit.o" "-x" "hip" "/s/a.cu"
"""  # noqa: E501
