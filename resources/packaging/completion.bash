# Bash completion for stepwatch. It reads --help at each Tab, so it always fits the installed command.

_stepwatch() {
    local program=${1/#\~\//$HOME/} word=$2 before=$3 help commands command=() offered= i
    COMPREPLY=()
    help=$("$program" --help 2>/dev/null) || return
    commands=$(sed -n '/^subcommands:/I,/^$/s/^  \([a-z][a-z-]*\).*/\1/p' <<<"$help")
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        command=("${COMP_WORDS[1]}")
        help=$("$program" "${command[@]}" --help 2>/dev/null)
    fi

    # What follows `--` is another program's command line.
    for ((i = 1; i < COMP_CWORD; ++i)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            declare -F _command_offset >/dev/null && _command_offset $((i + 1))
            return
        fi
    done

    if [[ $before == --layout ]]; then
        offered=$(sed -n '/^Layouts:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help")
    elif [[ $before == --source ]]; then
        offered=$(sed -n '/^ *--source /s/.*: //p' <<<"$help" | tr -d ,)
    elif [[ $word == -* ]]; then
        offered=$(sed -n 's/^ \{1,12\}\(-[a-z], *\)\?\(--[a-z][a-z-]*\).*/\2/p' <<<"$help")
    elif ((COMP_CWORD == 1)); then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word"; compgen -f -- "$word")
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$word")
}

complete -o default -F _stepwatch stepwatch
