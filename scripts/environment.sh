# Sourced by scripts/test and .ci/run: keeps builds and tools outside the checkout.

PENSTOCK_CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/penstock"
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PENSTOCK_CACHE/target}"
export PYTHONDONTWRITEBYTECODE=1

# need COMMAND PACKAGE: installs the Debian package if the command is missing.
need() {
  command -v "$1" >/dev/null && return
  if ! command -v apt-get >/dev/null; then
    echo "error: $1 is needed; install $2 or its equivalent" >&2
    exit 1
  fi
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$2"
}

# python_packages PACKAGE...: installs them in a virtual environment that comes first on PATH.
python_packages() {
  need python3 python3-venv
  local venv="$PENSTOCK_CACHE/venv"
  [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
  export PATH="$venv/bin:$PATH"
}

# conda_package COMMAND PACKAGE=VERSION: installs it from conda-forge, and puts it last on PATH.
conda_package() {
  local prefix="$PENSTOCK_CACHE/conda/${2/=/-}"
  export PATH="$PATH:$prefix/bin"
  command -v "$1" >/dev/null && return
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$2"
    return
  fi
  # The conda project's own installer, as a Python library.
  python_packages py-rattler==0.28.0
  python3 - "$2" "$prefix" <<'PYTHON'
import asyncio, sys
from rattler import VirtualPackage, install, solve

async def main(package, prefix):
    records = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)

asyncio.run(main(*sys.argv[1:]))
PYTHON
}

# console_packages: installs what the console's checks and tests need, in console/node_modules.
console_packages() {
  # Older distributions have a Node.js that is too old to bundle the console.
  if ! command -v npm >/dev/null || [ "$(printf '%s\n' v20.19 "$(node --version)" | sort -V | head -1)" != v20.19 ]; then
    export PATH="$PENSTOCK_CACHE/conda/nodejs-22/bin:$PATH"
    conda_package "$PENSTOCK_CACHE/conda/nodejs-22/bin/npm" nodejs=22
  fi
  cmp -s console/package-lock.json console/node_modules/.installed && return
  npm --prefix console ci --ignore-scripts --no-audit --no-fund --loglevel error
  cp console/package-lock.json console/node_modules/.installed
}

# need_services: installs what scripts/with-services starts.
need_services() {
  need java default-jdk-headless
  need openssl openssl
  need pg_ctlcluster postgresql
  export PATH="$PATH:/usr/sbin"
  need mariadbd mariadb-server-core
  need mariadb mariadb-client-core
  need mosquitto mosquitto
  export KAFKA_JARS="$PENSTOCK_CACHE/kafka/3.9.1"
  [ -d "$KAFKA_JARS" ] && return
  need mvn maven
  mvn --quiet --batch-mode --file scripts/kafka.xml dependency:copy-dependencies -DoutputDirectory="$KAFKA_JARS.part"
  mv "$KAFKA_JARS.part" "$KAFKA_JARS"
}
