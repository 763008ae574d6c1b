#!/bin/sh
# Runs the job in this folder. `./run.sh --help` lists the options.
set -eu
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)

# The driver needs any Python from 3.9 on; it finds the job's own Python by itself.
for python in python3 python3.12 python3.11 /opt/python/cp312-cp312/bin/python \
    /opt/python/cp3*[0-9]/bin/python python; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null; then
        exec "$python" -B -c 'import runpy, sys
sys.path[0] = sys.argv.pop(1)
runpy.run_module("driver", run_name="__main__")' "$here" "$@"
    fi
done
echo 'error: the driver needs Python 3.9 or later on PATH; install it in the image or machine' >&2
exit 1
