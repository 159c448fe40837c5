#!/usr/bin/env bash
# Build one of the two QIIME 2 environments that the project is tested on.
#
#   scripts/environment.sh debian|current DIRECTORY [test]
#
# `test` adds the linters and the independent programs that the tests compare against.
set -euo pipefail

name=$1 prefix=$2 extra=${3:-}
root=$(cd "$(dirname "$0")/.." && pwd)

debian_stack="qiime q2-types q2cli q2templates q2-emperor q2-feature-table q2-diversity-lib
              python3-numba python3-venv libopenblas0-pthread"
test_tools="python3-iow python3-sklearn
            mothur r-bioc-phyloseq
            r-cran-vegan r-cran-ape r-cran-ade4 chromium firefox-esr fonts-liberation time"

if ! apt-cache show q2cli >/dev/null 2>&1 && ! grep -qs '^ID=debian' /etc/os-release; then
  cat >&2 <<'END'
No QIIME 2 environment is active, and this is not Debian, where one can be built.
Install QIIME 2 (https://library.qiime2.org/quickstart), activate it and run make again.
END
  exit 1
fi

install_missing() {
  local missing=() package sudo=
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$(id -u)" != 0 ] && ! sudo=$(command -v sudo); then
    echo "Ask an administrator to run: apt-get install --no-install-recommends ${missing[*]}" >&2
    exit 1
  fi
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# `current` takes q2-types, q2cli and the plugins from Debian too: PyPI has none of them.
install_missing $debian_stack ${extra:+$test_tools}
system=/usr/lib/python3/dist-packages
packages() { "$prefix/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

case $name in
  debian)
    /usr/bin/python3 -m venv --system-site-packages "$prefix"
    # Debian lists its h5py under another name; without this entry pip would replace it.
    printf 'Metadata-Version: 1.1\nName: h5py\nVersion: %s\n' \
      "$(/usr/bin/python3 -c 'import h5py; print(h5py.__version__)')" >"$(packages)/h5py.egg-info"
    ;;
  current)
    "python$(cat "$root/.python-version")" -m venv "$prefix"
    site=$(packages)
    "$prefix/bin/pip" install -q --no-compile rachis ijson 'setuptools<81' scikit-learn
    for package in q2_types q2cli q2templates; do
      cp -rL "$system/$package" "$system/$package"-*.egg-info "$site"
    done
    cp "$root/scripts/qiime2_alias.py" "$site/qiime2.py"
    ;;
  *)
    echo "Unknown environment '$name': choose debian or current." >&2
    exit 1
    ;;
esac

# Debian's q2cli fails with a later click.
"$prefix/bin/pip" install -q --no-compile --use-pep517 'click<8.2' -e "$root${extra:+[test]}"

# The tests run gemelli on Debian's Python, which has what it imports. It stays off the search path.
[ -z "$extra" ] ||
  "$prefix/bin/pip" install -q --no-compile --upgrade --no-deps --target "$prefix/peers" gemelli==0.0.13 tax2tree==1.1

# Debian's own `qiime` runs the system Python, which cannot see this environment.
printf '#!/bin/sh\nexec "$(dirname "$0")/python" -m q2cli "$@"\n' >"$prefix/bin/qiime"
chmod +x "$prefix/bin/qiime"
