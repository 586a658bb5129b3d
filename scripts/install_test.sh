#!/usr/bin/env bash
# Installs Trawl as a user would, from a wheel and from the git repository's last commit, each into
# a new virtual environment outside the checkout. Then the module and the command run the main job.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

unset PYTHONPATH LD_LIBRARY_PATH
export PIP_DISABLE_PIP_VERSION_CHECK=1
# With the `dev` preset's flags and its name for the compiler, ccache holds nearly every object.
export CXX=${CXX:-c++} CMAKE_ARGS=-DTRAWL_WERROR=ON
export CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)}
cp "$checkout/examples/debian_packages.py" .

run_main_job() {
  local environment=$1
  PATH=$scratch/$environment/bin:$PATH python debian_packages.py --folder "$environment-data" |
    tee "$environment.log"
  # The module and the command each print the facets.
  [[ $(grep -cE '^ *[0-9]+ +sound$|^│ sound +│' "$environment.log") == 2 ]]
  if readelf -d "$environment"/lib/python*/site-packages/trawl/{*.so*,trawl} |
    grep -E 'R(UN)?PATH.*(\[|:)/'; then
    echo "An absolute library path is built into the package." >&2
    exit 1
  fi
}

"$checkout/.venv/bin/python" -m venv from-wheel
from-wheel/bin/pip wheel --quiet --no-deps --wheel-dir wheels "$checkout"
from-wheel/bin/pip install --quiet wheels/trawldb-*.whl
run_main_job from-wheel

"$checkout/.venv/bin/python" -m venv from-git
from-git/bin/pip install --quiet "git+file://$checkout"
run_main_job from-git
