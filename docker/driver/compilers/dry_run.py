"""The commands that a compiler's driver would run for a unit, read from its dry run."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

PREPROCESS, CUDAFE, CICC, PTXAS, DEVICE, HOST = (
    "preprocess",
    "cudafe++",
    "cicc",
    "ptxas",
    "device",  # clang's pass for one AMD GPU.
    "host",  # Packs the GPU code, and compiles the host code around it.
)


_QUOTED = re.compile(r'"(?:\\[^$`]|[^"\\$`])*"')  # As a shell and shlex read it alike.
_FOR_A_SHELL = re.compile(r"[`$;&|<>*?~]")


class NotUnderstoodError(Exception):
    """The compiler must run whole; the message says why."""


class Command(NamedTuple):
    step: str
    words: list[str]
    target: str = ""  # Such as "80", "90a" or "gfx942".
    inputs: Sequence[str] = ()  # The outputs of earlier commands that decide its own.
    outputs: Sequence[str] = ()
    scratch: Sequence[str] = ()  # It writes these too, and nothing reads them.


class DryRun(NamedTuple):
    """The commands are in an order that works. The last one makes the object."""

    variables: dict[str, str]
    commands: list[Command]


def _split(line: str) -> list[str]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise NotUnderstoodError(f"a command cannot be read: {error}") from error
    if not words or _FOR_A_SHELL.search(_QUOTED.sub("", line)):
        raise NotUnderstoodError("a command needs a shell")
    return words


def _after(words: Sequence[str], option: str) -> str:
    if option not in words[:-1]:
        raise NotUnderstoodError(f"{os.path.basename(words[0])} lacks {option}")
    return words[words.index(option) + 1]


def _ending_in(output: Path, commands: list[Command]) -> list[Command]:
    steps = [command.step for command in commands]
    if (
        PREPROCESS not in steps
        or steps[-1] != HOST
        or _after(commands[-1].words, "-o") != str(output)
    ):
        raise NotUnderstoodError("it does not lead from the source to the object")
    if not all(path.startswith(f"{output.parent}/") for one in commands for path in one.outputs):
        raise NotUnderstoodError("it keeps its files elsewhere")
    return commands


def of_nvcc(text: str, output: Path) -> DryRun:
    """From `nvcc --dryrun --objdir-as-tempdir`."""
    variables: dict[str, str] = {}
    commands: list[Command] = []
    for line in re.findall(r"^#\$ (.*)", text, re.MULTILINE):
        if setting := re.match(r"(\w+)=(.*)", line):
            variables[setting[1]] = setting[2]
        elif not line.startswith("rm "):
            words = _split(line.replace('"$CICC_PATH/cicc"', "CICC", 1))
            if words[0] == "CICC":
                words[0] = variables.get("CICC_PATH", "") + "/cicc"
            made = [path for command in commands for path in command.outputs]
            commands.append(_nvcc_command(words, made, str(output)))
    return DryRun(variables, _ending_in(output, commands))


def _nvcc_command(words: list[str], made: list[str], output: str) -> Command:
    program = os.path.basename(words[0])
    if program == "fatbinary" or ("-c" in words and output in words):
        return Command(HOST, words)
    inputs = [word for word in words if word in made]
    module_id = [_after(words, "--module_id_file_name")] if program in (CUDAFE, CICC) else []
    module_id = module_id if "--gen_module_id_file" in words else []
    if "-E" in words:
        command = Command(PREPROCESS, words, outputs=[_after(words, "-o")])
    elif program == CUDAFE:
        outputs = [_after(words, "--gen_c_file_name"), *module_id]
        command = Command(CUDAFE, words, "", inputs, outputs)
    elif program == CICC:
        outputs = [_after(words, "-o"), _after(words, "--stub_file_name"), *module_id]
        scratch = [_after(words, "--gen_c_file_name"), _after(words, "--gen_device_file_name")]
        target = _after(words, "-arch").removeprefix("compute_")
        command = Command(CICC, words, target, inputs, outputs, scratch)
    elif program == PTXAS:
        target = "".join(word[len("-arch=sm_") :] for word in words if word.startswith("-arch=sm_"))
        command = Command(PTXAS, words, target, inputs, [_after(words, "-o")])
    else:
        raise NotUnderstoodError(f"it runs {program}")
    known = {*command.inputs, *command.outputs, *command.scratch}
    if unknown := [word for word in words if output in word and word not in known]:
        raise NotUnderstoodError(f"{program} uses {os.path.basename(unknown[0])}")
    if command.step != PREPROCESS and not inputs:
        raise NotUnderstoodError(f"{program} reads nothing that was preprocessed")
    return command


def of_clang(text: str, output: Path) -> DryRun:
    """From `hipcc -###`. clang preprocesses as it compiles, so those commands are added."""
    commands: list[Command] = []
    for words in map(_split, re.findall(r'^ ".*', text, re.MULTILINE)):
        action = next((word for word in words if word.startswith("-emit-")), "")
        if "-cc1" not in words:
            commands.append(Command(HOST, words))
            continue
        if not action or _after(words, "-x") != "hip":
            raise NotUnderstoodError("clang compiles in several passes")
        made, text_file = _after(words, "-o"), f"{output}.{len(commands)}.ii"
        replaced = {action: "-E", made: text_file}
        preprocess = [replaced.get(word, word) for word in words]
        commands.append(Command(PREPROCESS, preprocess, outputs=[text_file]))
        if "-fcuda-is-device" in words:
            target = _after(words, "-target-cpu")
            commands.append(Command(DEVICE, words, target, [text_file], [made]))
        else:
            commands.append(Command(HOST, words))
    return DryRun({}, _ending_in(output, commands))


def of_host_compiler(words: Sequence[str], source: str, output: Path) -> DryRun:
    text_file = f"{output}.ii"
    preprocess = Command(PREPROCESS, [*words, "-E", source, "-o", text_file], outputs=[text_file])
    return DryRun({}, [preprocess, Command(HOST, [*words, "-c", source, "-o", str(output)])])
