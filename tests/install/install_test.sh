#!/usr/bin/env bash
# Installs a build, moves the installed tree, and uses it as a user would.
# usage: install_test.sh CMAKE BUILD_FOLDER LIBDIR
set -euxo pipefail

readonly cmake=$1 build=$2 libdir=$3
tests=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
readonly tests scratch prefix=$scratch/moved
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset NNEMU_LIBRARY NNEMU_SCENARIO LD_LIBRARY_PATH DESTDIR

"$cmake" --install "$build" --prefix "$scratch/installed" >/dev/null
mv installed "$prefix"
if grep -rF -e "$build" -e "$(dirname "$tests")/" "$prefix/$libdir/cmake" "$prefix/$libdir/pkgconfig"; then
  echo "The installed package refers to the checkout." >&2
  exit 1
fi

# The program.
readonly scenario=$prefix/share/nnemu/scenarios/flaky-npu.yaml
"$prefix/bin/nnemu" run "$scenario"
"$prefix/bin/nnemu" schema | cmp - "$prefix/share/nnemu/scenario.schema.json"

# A C program built with pkg-config. It has no run path, so only `nnemu exec` can give it the library.
read -ra flags <<<"${CFLAGS:-} $(PKG_CONFIG_PATH=$prefix/$libdir/pkgconfig pkg-config --cflags --libs nnemu)"
"${CC:-cc}" "$tests/programs/doubler.c" -o doubler "${flags[@]}"
[[ $("$prefix/bin/nnemu" exec "$scenario" -- ./doubler compute) == "0 8" ]]

# The TFLite plug-in must find libneuralnetworks.so beside itself.
[[ $("$build/bin/tflite_host" "$prefix/$libdir/libnnemu_tflite.so") == "D 1" ]]

# The Python package must find the program of its own installation.
env -u NNEMU_PROGRAM PYTHONPATH="$prefix/lib/python3/dist-packages" python3 -c '
import sys, nnemu
assert nnemu.run(sys.argv[1])
assert nnemu.installation.find_program().samefile(sys.argv[2])' "$scenario" "$prefix/bin/nnemu"

# The example project, which uses the CMake package and the kit.
"$cmake" -S "$prefix/share/doc/nnemu/tests/example_client" -B example -DCMAKE_PREFIX_PATH="$prefix"
"$cmake" --build example
example/runner_test

# The manual's C++ examples. Block N of PAGE.md becomes the file PAGE_N.inc.
mkdir examples
for page in testing clients; do
  awk -v page="$page" '/^```/ { file = /^```cpp/ ? "examples/" page "_" ++count ".inc" : ""; next }
                       file { print >file }' "$prefix/share/doc/nnemu/docs/$page.md"
done
for example in examples/*; do grep -rqF "#include \"${example#examples/}\"" "$tests/install/manual"; done
"$cmake" -S "$tests/install/manual" -B manual -DCMAKE_PREFIX_PATH="$prefix" -DEXAMPLES="$scratch/examples" \
  -DCLIENT="$prefix/share/doc/nnemu/tests/example_client"
"$cmake" --build manual
manual/kit_examples
manual/session_example
