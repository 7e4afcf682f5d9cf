#!/usr/bin/env bash
# Installs Impel's runtime in PREFIX, and builds gnustep-make and GNUstep Base for it there. See docs/foundation.md.
# Usage: foundation.sh PREFIX
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/..")
prefix=$(realpath --canonicalize-missing -- "$1")
jobs=${JOBS:-$(nproc)}

refuse() {
  echo "$1" >&2
  exit 2
}

[[ $prefix/ != "$checkout"/* ]] || refuse "$prefix is in the checkout. Choose a folder outside it."
[[ $prefix =~ ^[A-Za-z0-9/._+-]+$ ]] || refuse "gnustep-make cannot use $prefix. Use only letters, digits and /._+-"
[[ $prefix != / && $prefix != /usr ]] || refuse "$prefix is for the system's own GNUstep. Choose another folder."
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
[[ $mirror ]] || refuse "GNUstep's sources come from Debian, and apt knows no Debian mirror. On Debian, run apt-get update."
if ! mkdir -p "$prefix" || [[ ! -w $prefix ]]; then refuse "Cannot write to $prefix."; fi

scratch=$(mktemp -d)
cd "$scratch"
exec 3>&1 4>&2 >log 2>&1
step() { echo "$1" >&3; }
finish() {
  if (($? == 0)); then
    rm -rf "$scratch"
  else
    tail -n 30 "$scratch/log" >&4
    echo "The build stopped. Its files and its whole log are in $scratch." >&4
  fi
}
trap finish EXIT

# Debian 13's versions are used on Debian 12 too. apt checks their signatures, and the system's lists stay as they are.
step "Fetching Debian 13's source packages"
mkdir -p lists/partial
echo "deb-src $mirror trixie main" >sources.list
apt=(apt-get "-oDir::Etc::SourceList=$scratch/sources.list" -oDir::Etc::SourceParts=/dev/null
  "-oDir::State::Lists=$scratch/lists" "-oDir::Cache=$scratch/cache")
mkdir cache
"${apt[@]}" update --error-on=any
"${apt[@]}" source --download-only gnustep-make gnustep-base
# Debian's patches fit them to GCC and to its own folders, so they are left out.
for name in make base; do
  mkdir $name
  tar -xf "gnustep-$name"_*.orig.tar.gz -C $name --strip-components=1 --no-same-owner
done

step "Building Impel's runtime"
cmake -S "$checkout" -B impel --preset release -DIMPEL_TOOLS=OFF -DIMPEL_TESTS=OFF
cmake --build impel --parallel "$jobs"
cmake --install impel --prefix "$prefix"

# A shell that is set up for another GNUstep would have this one installed there.
unset "${!GNUSTEP_@}" LIBRARY_COMBO LD_LIBRARY_PATH
export CC=clang-19 CXX=clang++-19 OBJC=clang-19 OBJCXX=clang++-19 PATH=$prefix/bin:$PATH
export CPPFLAGS=-I$prefix/include/impel LDFLAGS="-L$prefix/lib/impel -Wl,-rpath,$prefix/lib -fuse-ld=lld-19"

step "Building gnustep-make"
cd "$scratch/make"
./configure --prefix="$prefix" --with-config-file="$prefix/etc/GNUstep/GNUstep.conf" \
  --with-library-combo=ng-gnu-gnu --with-runtime-abi=gnustep-2.2
make install

step "Building GNUstep Base, which takes some minutes"
cd "$scratch/base"
export GNUSTEP_MAKEFILES=$prefix/share/GNUstep/Makefiles
# Debian has no libdispatch, which NSURLSession needs.
# Without malloc_usable_size, -sizeOfInstance asks the runtime, and does not assume libobjc2's layout of an object.
./configure --disable-libdispatch --disable-nsurlsession --disable-zeroconf ac_cv_func_malloc_usable_size=no
make -j"$jobs"
# Without DESTDIR, root's install would also write to /etc/services.
make install DESTDIR="$scratch/staged"
cp -dR --remove-destination "$scratch/staged$prefix/." "$prefix"

# Base's own file for pkg-config is written before Base is installed, so it lacks -lgnustep-base. It also has flags
# that are a build system's business, such as -O2 and -MMD.
flags() { gnustep-config "$1" | tr ' ' '\n' | grep -E "^(-[Dfl]|-pthread|-rdynamic|-Wl,|-[IL]${prefix//+/[+]}/)" | xargs; }
sed -i -e "s|^Cflags:.*|Cflags: $(flags --objc-flags)|" -e "s|^Libs:.*|Libs: $(flags --base-libs)|" \
  "$prefix/lib/pkgconfig/gnustep-base.pc"

step "Done. To use it:
  export PATH=$prefix/bin:\$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig"
