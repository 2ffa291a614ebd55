# shellcheck shell=bash
# Completion for meltwin, meltwind and meltwin-bridge, from what their --help prints.
# Where it offers nothing, bash completes file names.
_meltwin() {
    local typed=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[0]}") help words
    local list_commands='/^(Each command|Example)/q; s/^  ([a-z]+) .*/\1/p'
    COMPREPLY=()
    help=$("${command[@]}" --help 2>/dev/null) || return
    while [[ $help == *"Each command has --help."* ]] && ((${#command[@]} < COMP_CWORD)); do
        command+=("${COMP_WORDS[${#command[@]}]}")
        help=$("${command[@]}" --help 2>/dev/null) || return
    done
    if [[ $typed == -* ]]; then
        words=$(sed -nE 's/^ +(-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")
        words=${words:---help --version}
    elif ((${#command[@]} == COMP_CWORD)); then
        # A line of `meltwin ctl --help` may name a second command after a comma.
        words=$(sed -E 's/^(  [a-z]+ [A-Z]+), /\1\n  /' <<<"$help" | sed -nE "$list_commands")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}
complete -o default -F _meltwin meltwin meltwind meltwin-bridge
