# shellcheck shell=bash
# What the scripts share: where things are, and how to get what is missing. Sourced, not run.
#
# Loaders and tools are installed with apt. The software Vulkan drivers are only unpacked, into
# $drivers, so the system's own drivers stay as they are.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
drivers=${CLINKER_DRIVERS:-${XDG_CACHE_HOME:-$HOME/.cache}/clinker-drivers}
downloads=$drivers/clients

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# install_packages PACKAGE...: installs those of the Debian packages that are missing.
install_packages() {
    local package missing=() elevate=()
    command -v apt-get >/dev/null || return 0
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || elevate=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${elevate[@]}" apt-get -qq update >&2 || echo "Some package lists were not updated." >&2
    "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends "${missing[@]}" >&2
}

# install_python_packages REQUIREMENT...: installs them into an environment, and sets $python.
install_python_packages() {
    python=$downloads/python/bin/python
    if [[ ! -x $python ]]; then
        install_packages python3-venv
        python3 -m venv "$downloads/python" || fail "cannot make a Python environment"
    fi
    "$python" -m pip install --quiet --disable-pip-version-check "$@" || fail "cannot install $*"
}

# The system's Debian sources, and the backports of its main one, as lines of a sources.list.
debian_sources() {
    local release options="[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
    release=$(. /etc/os-release && echo "$VERSION_CODENAME")
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' | sort -u |
        while read -r suite mirror; do
            case $suite in
            "$release") echo "deb $options $mirror $suite main" &&
                echo "deb $options $mirror $suite-backports main" ;;
            "$release-security") echo "deb $options $mirror $suite main" ;;
            esac
        done
}

# private_apt ARGUMENT...: apt-get with lists and downloads of its own, in the current folder.
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o Dir::Cache::Archives="$PWD" \
        -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)" "$@" >&2
}

download_swiftshader() {
    private_apt download chromium-common
}

# Debian 12's own lavapipe ends every loop after 65,535 iterations; the one in backports does not.
download_lavapipe() {
    private_apt install --download-only --reinstall --no-install-recommends \
        -t "$(. /etc/os-release && echo "$VERSION_CODENAME")-backports" mesa-vulkan-drivers
}

# unpack_driver NAME LIBRARY: makes $drivers/NAME, with the driver, its libraries and a manifest.
unpack_driver() (
    local name=$1 library=$2 archive
    mkdir -p "$drivers"
    exec 9>"$drivers/lock"
    flock 9
    [[ -d $drivers/$name ]] && return
    command -v apt-get >/dev/null ||
        fail "without apt, put $library and a manifest.json for it in $drivers/$name"
    echo "Unpacking $name into $drivers" >&2
    scratch=$(mktemp -d "$drivers/partial.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" || exit
    mkdir -p lists/partial partial files driver
    debian_sources >sources.list
    private_apt update
    "download_$name"
    for archive in *.deb; do
        dpkg-deb --extract "$archive" files
    done
    find files \( -name "$library" -o -name 'lib*.so.*' \) \
        ! -name 'libvulkan.so.*' ! -name 'lib*GL*' ! -name 'libgbm*' -exec cp -P -t driver {} +
    [[ -f driver/$library ]] || fail "the package for $name holds no $library"
    printf '{"file_format_version": "1.0.0", "ICD": {"library_path": "./%s", "api_version": "1.3.0"}}\n' \
        "$library" >driver/manifest.json
    mv driver "$drivers/$name"
)

# use_driver NAME LIBRARY: adds a software driver to those that Vulkan programs will see.
use_driver() {
    [[ -d $drivers/$1 ]] || unpack_driver "$1" "$2"
    manifests=${manifests:+$manifests:}$drivers/$1/manifest.json
    export VK_DRIVER_FILES=$manifests
    export LD_LIBRARY_PATH=$drivers/$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# use_clinker PROFILE: makes that build of this checkout the only OpenCL platform.
use_clinker() {
    local library=$target/$1/libclinker.so
    [[ -f $library ]] || fail "$library is missing: run cargo build first"
    # Programs bring loaders of their own, and a folder is what all of those understand.
    export OCL_ICD_VENDORS=$target/$1/vendors/
    unset OCL_ICD_FILENAMES
    local registration=${OCL_ICD_VENDORS}clinker.icd
    mkdir -p "$OCL_ICD_VENDORS"
    [[ $(cat "$registration" 2>/dev/null) == "$library" ]] || echo "$library" >"$registration"
}
