#!/usr/bin/env bash
# Installs what one kind of work needs, on top of the kinds before it: build, test, bench or lint.
# The kinds fuzz, postgres and wheel add to the build's packages. Does nothing, quickly, when all is
# there.
set -euo pipefail
cd "$(dirname "$0")/.."

build_packages=(
  ccache cmake g++ git make mold ninja-build pkg-config python3-dev python3-venv
  libcli11-dev libedit-dev libfmt-dev libhwy-dev libicu-dev liblz4-dev libre2-dev libsnappy-dev
  libmd-dev libxxhash-dev libzstd-dev zlib1g-dev libgmock-dev libgtest-dev librapidcheck-dev
  libbz2-dev liblzma-dev libroaring-dev libstemmer-dev nlohmann-json3-dev libsqlite3-dev libcurl4-openssl-dev
)
postgres_packages=(postgresql postgresql-server-dev-15)
# Java is for Spark and the REST server, and QEMU stands in for older processors.
test_packages=(default-jdk-headless maven postgresql qemu-user)
fuzz_packages=(clang-19 libclang-rt-19-dev) # Debian 12's default clang lacks std::source_location

apt_get() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  echo "${sudo[*]} apt-get $*"
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

install_debian_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt. Assuming that it has the equivalents of: $*" >&2
    return
  fi
  local missing=() package
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  # The demo and its test read the package index, which container images leave out.
  if ((${#missing[@]})) || ! compgen -G '/var/lib/apt/lists/*_Packages*' >/dev/null; then
    apt_get update
  fi
  if ((${#missing[@]})); then
    apt_get install -y --no-install-recommends "${missing[@]}"
  fi
}

install_python_packages() {
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
  local group
  for group in "$@"; do
    local wanted=scripts/requirements/$group.txt installed=.venv/installed-$group.txt
    if ! cmp -s "$wanted" "$installed"; then
      echo "pip install -r $wanted"
      .venv/bin/pip install --quiet --disable-pip-version-check -r "$wanted"
      cp "$wanted" "$installed"
    fi
  done
}

# Each requirements/NAME.jars lists Maven coordinates, which are fetched without their dependencies
# into a folder NAME that all checkouts share.
install_jars() {
  local wanted folder artifact
  for wanted in scripts/requirements/*.jars; do
    folder=${XDG_CACHE_HOME:-$HOME/.cache}/trawl/jars/$(basename "$wanted" .jars)
    if cmp -s "$wanted" "$folder/installed.txt"; then
      continue
    fi
    mkdir -p "$folder"
    rm -f "$folder"/*.jar "$folder/installed.txt"
    for artifact in $(<"$wanted"); do
      echo "mvn dependency:copy -Dartifact=$artifact"
      mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
        -Dartifact="$artifact" -DoutputDirectory="$folder"
    done
    cp "$wanted" "$folder/installed.txt"
  done
}

case ${1:-} in
  build)
    install_debian_packages "${build_packages[@]}"
    install_python_packages build
    ;;
  test)
    install_debian_packages "${build_packages[@]}" "${test_packages[@]}"
    install_python_packages build test
    install_jars
    ;;
  bench)
    install_debian_packages "${build_packages[@]}" dataset-fashion-mnist dict-gcide
    install_python_packages build test bench
    ;;
  lint)
    install_debian_packages "${build_packages[@]}"
    install_python_packages build test bench lint # mypy reads the other packages' types
    ;;
  fuzz)
    install_debian_packages "${build_packages[@]}" "${fuzz_packages[@]}"
    ;;
  postgres)
    install_debian_packages "${build_packages[@]}" "${postgres_packages[@]}"
    ;;
  wheel)
    install_debian_packages "${build_packages[@]}"
    install_python_packages build wheel
    ;;
  *)
    echo "usage: $0 build|test|bench|lint|fuzz|postgres|wheel" >&2
    exit 2
    ;;
esac
