#!/usr/bin/env bash
# Runs the GPU tests of an unpacked `make dist-tests` archive. Arguments go to pytest.
set -euo pipefail

cd "$(dirname "$0")"
export TILETUNE=$PWD/bin/tiletune TILETUNE_TOOLS=$PWD/libexec
exec "${PYTHON:-python3}" -m pytest -o testpaths=tests/gpu "$@"
