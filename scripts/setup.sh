# Set-up steps that the other scripts source. Each returns at once when its work is already done,
# and reports on stderr only.

root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
export ORT_DISABLE_TELEMETRY=1
# Containers often set this. Each of the tests' processes would then compile all that it imports.
unset PYTHONDONTWRITEBYTECODE

# The quickest tests of each part, which need only Python.
quick_tests=(
    tests/core/test_{encoders,groups,layout,lives}.py
    tests/hub/test_{commands,protocol}.py
    tests/policy/test_{conventions,matching,tally}.py
    tests/export/test_files.py
    tests/recording/test_format.py
    tests/playtest/test_scenario_files.py
    tests/cli/test_cli_docs.py
)

# use_venv [EXTRAS]: puts .venv first on PATH, with tickbridge installed editable and its C built.
use_venv() {
    local extras="${1:-build}" venv="$root/.venv" bin wanted
    [ -f "$venv/pyvenv.cfg" ] || "$(find_python)" -m venv "$venv"
    bin="$venv/bin"
    [ -d "$bin" ] || bin="$venv/Scripts"
    export PATH="$bin:$PATH"

    wanted="$(cat "$root/pyproject.toml" "$root/scripts/constraints.txt" | cksum)"
    if [ "$(cat "$venv/.installed-$extras" 2>/dev/null)" != "$wanted" ]; then
        echo "Installing tickbridge[$extras] into $venv" >&2
        # Compiling every module takes minutes, and few of them are ever imported.
        (cd "$root" && python -m pip install --quiet --disable-pip-version-check --no-compile \
            --constraint scripts/constraints.txt --editable ".[$extras]") >&2
        echo "$wanted" > "$venv/.installed-$extras"
    fi
    python "$root/scripts/build_native.py"
}

find_python() {
    local name
    for name in ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11 python; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    echo "Python 3.11 or newer was not found. Install it, or set PYTHON." >&2
    return 1
}

# Exports GODOT: the one given, else the one on PATH, else Debian's. Fails if there is none.
use_godot() {
    local found
    found="${GODOT:-$(command -v godot || "$root/scripts/install-godot")}" || return 1
    export GODOT="$found"
}

# On Debian, installs the programs that tests run, if that takes no password: a display with
# software Vulkan and real key presses, genhtml, and what runs or reads other platforms' libraries.
use_test_programs() {
    [ -f /etc/debian_version ] || return 0
    local package missing=()
    for package in xvfb xauth xdotool mesa-vulkan-drivers chromium llvm qemu-user \
        libc6-arm64-cross lcov; do
        dpkg -s "$package" > /dev/null 2>&1 || missing+=("$package")
    done
    command -v node > /dev/null || missing+=(nodejs)
    [ "${#missing[@]}" = 0 ] || apt_install "${missing[@]}"
}

# apt_install PACKAGE...: fails rather than ask for a password.
apt_install() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -y)
    [ "$(id -u)" = 0 ] || apt=(sudo -n "${apt[@]}")
    { "${apt[@]}" update && "${apt[@]}" --no-install-recommends install "$@"; } >&2
}

# Exports TICKBRIDGE_DOTNET, the folder with Mono and the .NET SDK. Fails if they cannot be had.
use_dotnet() {
    local found
    found="${TICKBRIDGE_DOTNET:-$("$root/scripts/install-dotnet")}" || return 1
    export TICKBRIDGE_DOTNET="$found"
}
