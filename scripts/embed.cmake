# Writes OUTPUT, a C file that holds each of FILES (relative to ROOT) for base/embedded.h.
set(arrays "")
set(table "")
set(index 0)
foreach(path ${FILES})
  file(READ ${ROOT}/${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char file${index}[] = {${bytes}0};\n")
  string(APPEND table "    {\"${path}\", (const char *)file${index}, sizeof file${index} - 1},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE ${OUTPUT} "#include \"fawheel/base/embedded.h\"\n${arrays}"
           "const fw_embedded_file fw_embedded_files[] = {\n${table}    {NULL, NULL, 0}};\n")
