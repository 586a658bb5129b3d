#!/usr/bin/env bash
# Installs Trawl as a user would, from the wheel in dist/ and from the git repository's last commit,
# each into a new virtual environment outside the checkout. Then the module and the command run the
# main job.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

unset PYTHONPATH LD_LIBRARY_PATH
export PIP_DISABLE_PIP_VERSION_CHECK=1
cp "$checkout/examples/debian_packages.py" .

fail() {
  echo "$1" >&2
  exit 1
}

run_main_job() {
  local environment=$1
  PATH=$scratch/$environment/bin:$PATH python debian_packages.py --folder "$environment-data" |
    tee "$environment.log"
  # The module and the command each print the facets.
  [[ $(grep -cE '^ *[0-9]+ +sound$|^│ sound +│' "$environment.log") == 2 ]]
  if readelf -d "$environment"/lib/python*/site-packages/trawl/{*.so*,trawl} |
    grep -E 'R(UN)?PATH.*(\[|:)/'; then
    fail "An absolute library path is built into the package."
  fi
}

# This machine has every library, so the test is where the loader takes each from.
check_wheel_libraries() {
  local manylinux='lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|z)\.so'
  ldd "$scratch"/from-wheel/{bin/trawl,lib/python*/site-packages/trawl/{*.so,trawl}} >libraries.log
  if grep -F '=>' libraries.log | grep -vF "=> $scratch/from-wheel/" | grep -vE "^\s$manylinux"; then
    fail "The wheel needs libraries that neither it nor pyarrow has."
  fi
  from-wheel/bin/python -c 'import trawl, sqlite3; print(open("/proc/self/maps").read())' >maps.log
  if [[ $(grep -o '/.*/libsqlite3.*' maps.log | sort -u | wc -l) != 1 ]]; then
    fail "Trawl and Python's sqlite3 do not share one copy of SQLite."
  fi
}

# As when pyarrow is among the system's packages
check_command_with_pyarrow_elsewhere() {
  mkdir elsewhere
  mv from-wheel/lib/python*/site-packages/pyarrow elsewhere
  [[ $(PYTHONPATH=elsewhere from-wheel/bin/trawl --format csv -c 'SELECT 1 AS a') == $'a\n1' ]]
}

"$checkout/.venv/bin/python" -m venv from-wheel
from-wheel/bin/pip install --quiet "$checkout"/dist/trawldb-*.whl
run_main_job from-wheel
check_wheel_libraries
check_command_with_pyarrow_elsewhere

"$checkout/.venv/bin/python" -m venv from-git
from-git/bin/pip install --quiet "git+file://$checkout"
run_main_job from-git
