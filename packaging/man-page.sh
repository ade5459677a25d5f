#!/bin/sh
# Usage: man-page.sh PROGRAM
# Prints tarn.1.in with the program's version, and its commands and options as --help gives them.
set -eu

tarn=$1
template=$(dirname "$0")/tarn.1.in
commands=$("$tarn" --help | awk '/^  [a-z]/ { print $1 }')
[ -n "$commands" ]

sed -e "s/@VERSION@/$("$tarn" --version)/" -e '/^@COMMANDS@$/,$d' "$template"
for command in $commands; do
    echo ".SS $command"
    # In roff a backslash starts an escape, and a bare - is a hyphen, which no shell would take.
    "$tarn" "$command" --help | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/…/.../g' | awk -F '  +' '
        /^  tarn / { print "\\fB" $2 "\\fR\n.PP" }
        /^[A-Z].*[^:]$/ { print $0 "." }
        /^  \\-/ && !/\\-help/ { print ".TP\n\\fB" $2 "\\fR\n" $3 }'
done
sed '1,/^@COMMANDS@$/d' "$template"
