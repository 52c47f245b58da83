#!/bin/sh
# Installs what pack.sh gathered, with no network: install.sh FOLDER
# Run it as the user who will run the service, or with the BIBLE_CACHE and HF_HOME that the service will have.
set -eu
target=${1:?usage: install.sh FOLDER, for the new Python environment}
python=${PYTHON:-python3}
kit=$(cd "$(dirname "$0")" && pwd)
wanted=$(cat "$kit/python.txt")
found=$("$python" -c 'import sysconfig; print(sysconfig.get_config_var("SOABI"))')
if [ "$found" != "$wanted" ]; then
    echo "These wheels are for $wanted, but $python is $found. Set PYTHON to one that fits, or pack them anew." >&2
    exit 2
fi

"$python" -m venv "$target"
# Forced, since a newer Company Bible may have the same version number.
"$target/bin/pip" install --quiet --no-index --force-reinstall "$kit/wheels/"*.whl
"$target/bin/bible" fetch --from "$kit/bundle"
echo "Installed $target/bin/bible. Check it with its doctor command."
