#!/usr/bin/env bash
# Checks that cmake/public_headers.txt lists exactly the headers that the documented ones include, directly or
# not. A missing header would break users of an installed nnemu, and an extra one would widen the public API.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

pending=(mock_devices/mock_devices.h emulator/host/session.h)
declare -A needed
while ((${#pending[@]})); do
  header=${pending[-1]}
  unset 'pending[-1]'
  [[ -v needed[$header] ]] && continue
  needed[$header]=1
  mapfile -t -O "${#pending[@]}" pending < <(sed -nE 's/^#include "([^"]+)".*/\1/p' "$header")
done

if ! diff <(grep '^[^#]' cmake/public_headers.txt | sort) <(printf '%s\n' "${!needed[@]}" | sort); then
  echo "A header marked > is included by a public header, but is not in cmake/public_headers.txt." >&2
  echo "Prefer a forward declaration to making it public. A header marked < is listed, but is not needed." >&2
  exit 1
fi
