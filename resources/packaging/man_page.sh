#!/usr/bin/env bash
# man_page.sh STEPWATCH: prints the manual page, made from that command's --help so that the two cannot differ.
set -euo pipefail
stepwatch=$1

# Turns one --help into roff: lists become tagged paragraphs, and examples stay as they were typed.
as_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" | awk '
        function end_example() { if (example) print ".EE\n.RE"; example = 0 }
        /^ *$/ { end_example(); next }
        /^Usage: / { print ".PP\n.B " substr($0, 8); next }
        /^[A-Z][A-Za-z ]*:$/ {
            end_example()
            print ".PP\n.I " $0
            listing = $0 !~ /^Example/
            if (!listing) { print ".RS 2\n.EX"; example = 1 }
            next
        }
        /^[^ ]/ { end_example(); print ".PP\n\\&" $0; listing = 0; next }
        example { print "\\&" substr($0, 3); next }
        !listing { print ".IP\n\\&" substr($0, 3); next }
        /^             / { sub(/^ +/, ""); print "\\&" $0; next }
        {
            sub(/^ +/, "")
            sub(/, +\\-/, ",\\-")
            tag = $0; text = ""
            if (match($0, /  +/)) { tag = substr($0, 1, RSTART - 1); text = substr($0, RSTART + RLENGTH) }
            gsub(/,\\-/, ", \\-", tag)
            print ".TP\n\\fB" tag "\\fR"
            if (text != "") print "\\&" text
        }
        END { end_example() }'
}

version=$("$stepwatch" --version)
help=$("$stepwatch" --help)
cat <<ROFF
.TH STEPWATCH 1 "" "$version" "User Commands"
.nr HY 0
.nh
.ad l
.SH NAME
stepwatch \- watch, record and compare machine-learning runs
.SH DESCRIPTION
ROFF
as_roff <<<"$help"
echo ".SH COMMANDS"
for command in $(sed -n '/^subcommands:/I,/^$/s/^  \([a-z][a-z-]*\).*/\1/p' <<<"$help"); do
    echo ".SS stepwatch $command"
    "$stepwatch" "$command" --help | as_roff
done
cat <<'ROFF'
.SH EXIT STATUS
.TP
.B 0
Done, perhaps with warnings.
.TP
.B 1
Nothing could be read or written.
.TP
.B 2
Wrong usage.
.TP
.B 3
\fBcheck\fR found an incident, \fBwatch \-\-until\fR did not come true,
\fBpolicy \-\-wait\fR was not acknowledged, or \fBsend\fR was refused or too late.
ROFF
