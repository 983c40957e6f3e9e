#!/bin/bash
# Holds each target's objects to docs/targets.md: what they need, what they export, and their
# sections. It needs only LLVM's own tools and the host's compiler.
#
# usage: objects.sh BUILD_FOLDER LLVM_TOOLS_FOLDER
#
# MATCH, a regular expression, narrows the rows of the table.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
hlocc=$1/bin/hlocc
PATH=$2:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
  echo "FAIL  $flags: $*"
  exit 1
}

# The patterns in a cell of the table, as one regular expression.
patterns() {
  # shellcheck disable=SC2016
  { grep -o '`[^`]*`' <<<"$1" || true; } | tr -d '`' | sed 's/\*/.*/g' | paste -sd'|'
}

check_symbols() {
  local object=$1 allowed strays
  allowed=$(patterns "$common $2")
  strays=$(llvm-nm -uj "$object" | sed "s/^$underscore//" | grep -Evx "$allowed" || true)
  [[ -z $strays ]] || fail "undefined symbols that the docs do not list: ${strays//$'\n'/ }"
  # COFF shares equal constants between objects by naming them after their bytes.
  strays=$(llvm-nm -gj --defined-only "$object" | grep -Ev '^_?model_|^__(real|[xyz]mm)@' || true)
  [[ -z $strays ]] || fail "exported without the prefix: $strays"
  if llvm-nm "$object" | grep -E ' [BbCc] '; then
    fail "uninitialised data"
  fi
}

check_elf() {
  local sections
  sections=$(llvm-readelf -SW "$1" | grep '^ *\[')
  if grep -E ' WA?X? ' <<<"$sections"; then
    fail "a writable section"
  fi
  grep -F .note.GNU-stack <<<"$sections" | grep -qv ' X ' || fail "an executable stack"
}

check_target() {
  local kind=$1 allowed=$2 object=$work/model.o words
  read -ra words <<<"$flags"
  "$hlocc" "$work/$kind.hlo" --target_triple="${words[0]}" "${words[@]:1}" -o "$work/model"
  underscore=""
  if [[ $flags == *apple* ]]; then
    underscore=_
  fi
  check_symbols "$object" "$allowed"
  if [[ $flags != *apple* && $flags != *windows* && $flags != wasm* ]]; then
    check_elf "$object"
  fi
}

"$here/all_ops.sh" f32 f16 bf16 s32 u32 >"$work/narrow.hlo"
"$here/all_ops.sh" f64 s64 u64 >"$work/wide.hlo"
section=$(sed -n '/^## Symbols/,/^## [^S]/p' "$here/../../docs/targets.md")
common=$(grep '^| any ' <<<"$section")
count=0
while IFS='|' read -r _ flags narrow wide _; do
  flags=${flags//\`/}
  flags=${flags# }
  check_target narrow "$narrow"
  check_target wide "$narrow $wide"
  count=$((count + 1))
done < <(grep '^| `' <<<"$section" | grep -E "${MATCH:-.}")
((count > 0))

flags=host
"$hlocc" "$work/narrow.hlo" -o "$work/model"
cc -shared -Wl,--no-undefined,-z,text,--fatal-warnings "$work/model.o" -o "$work/libmodel.so"
echo "PASS  objects for $count targets"
