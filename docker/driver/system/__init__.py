"""What differs between Linux and Windows. The rest of the driver uses only the names below."""

import sys

if sys.platform == "win32":
    from . import windows as _own
else:
    from . import posix as _own

NAME = _own.NAME  # How a job's platform begins.
MSVC = _own.MSVC  # Whether the host compiler is Microsoft's.
LAUNCHER = _own.LAUNCHER
STOP_SIGNALS = _own.STOP_SIGNALS

# The machine.
WORK = _own.WORK
cache_home = _own.cache_home
cpus = _own.cpus
total_memory = _own.total_memory

# Files.
is_ours = _own.is_ours
lock = _own.lock
unlock = _own.unlock
replace = _own.replace
link_folder = _own.link_folder
absolute = _own.absolute
deep_path = _own.deep_path
plain_path = _own.plain_path
unpack_command = _own.unpack_command

# Programs and their command lines.
Child = _own.Child
end_leftovers = _own.end_leftovers
allow_long_commands = _own.allow_long_commands
cpu_seconds = _own.cpu_seconds
quote = _own.quote
join = _own.join
split = _own.split
split_command = _own.split_command
shell = _own.shell
write_script = _own.write_script
VARIABLES = _own.VARIABLES  # For every program of a job.
TEMP_VARIABLES = _own.TEMP_VARIABLES
SEARCH_VARIABLES = _own.SEARCH_VARIABLES  # What a compiler needs in order to find its parts.
FLAG_VARIABLES = _own.FLAG_VARIABLES  # What acts as a flag on this system alone.

# Python's layout.
pythons = _own.pythons
UV_PYTHON = _own.UV_PYTHON
VENV_PYTHON = _own.VENV_PYTHON
VENV_PACKAGES = _own.VENV_PACKAGES
VENV_HOOKS = _own.VENV_HOOKS  # Modules that the job's Python runs when it starts.
