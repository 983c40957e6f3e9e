#!/bin/sh
# Prints the manual page. The commands and flags come from --help, so that the two always agree.
#
# usage: manual.sh HLOCC
set -eu
hlocc=$1

describe() {
  "$hlocc" "$@" --help | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\&&/" | awk '
    /^subcommands/ { exit }
    /^usage: / { print ".B " substr($0, 8); print ".PP"; next }
    /^example:$/ { print ".PP\n.RS\n.nf"; in_example = 1; next }
    in_example && /^$/ { print ".fi\n.RE"; in_example = 0; next }
    in_example { print substr($0, 3); next }
    /^$/ || /^flags:$/ { next }
    /^[a-z]+:$/ { print ".PP\n.I " toupper(substr($0, 1, 1)) substr($0, 2); next }
    /^  \\-/ {
      line = substr($0, 3)
      gap = match(line, /  +/)
      print ".TP\n.B " (gap ? substr(line, 1, gap - 1) : line)
      if (gap) print substr(line, gap + RLENGTH)
      next
    }
    { sub(/^ +/, ""); print }'
}

cat <<END
.TH HLOCC 1 "" "$("$hlocc" --version | cut -d' ' -f1,2)"
.SH NAME
hlocc \\- compile a TensorFlow graph or an XLA program into an object file and a C header
.SH DESCRIPTION
END
describe
echo .SH SUBCOMMANDS
for name in $("$hlocc" --help | sed -n '/^subcommands/,$s/^  \([a-z_-]*\).*/\1/p'); do
  echo ".SS $name"
  describe "$name"
done
cat <<'END'
.SH EXIT STATUS
0 for success, 1 for bad input and 2 for bad usage.
A run that fails leaves earlier outputs as they were.
.SH FILES
These are under the prefix that hlocc is installed in.
.TP
.I include/hlort.h
The runtime's interface. Link with \fB\-lhlort\fP.
.TP
.I include/hlocc.h
The compiler as a library.
.TP
.I share/hlocc/runtime
The runtime's sources, to build for another target.
.TP
.I share/doc/hlocc
The full manual.
END
