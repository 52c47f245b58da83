#!/bin/sh
# Gathers all that a machine without internet needs: pack.sh FOLDER [options of bible fetch]
# That machine must have this one's processor, system and minor version of Python.
set -eu
kit=${1:?usage: pack.sh FOLDER [options of bible fetch]}
shift
python=${PYTHON:-python3}
here=$(cd "$(dirname "$0")" && pwd)
if [ -e "$kit" ]; then
    echo "$kit exists already. Name a new folder." >&2
    exit 2
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$python" -m venv "$work/venv"
"$work/venv/bin/pip" wheel --quiet --constraint "$here/../../constraints.txt" --wheel-dir "$work/kit/wheels" "$here/../.."
"$work/venv/bin/pip" install --quiet --no-index --no-compile "$work/kit/wheels/"*.whl
"$work/venv/bin/bible" fetch --to "$work/kit/bundle" "$@"
"$python" -c 'import sysconfig; print(sysconfig.get_config_var("SOABI"))' >"$work/kit/python.txt"
cp "$here/install.sh" "$work/kit"
mkdir -p "$(dirname "$kit")"
mv "$work/kit" "$kit"
echo "Copy $kit to the other machine, and run its install.sh there."
