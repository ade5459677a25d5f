# Bash completion for tarn. Every name comes from the program: from --help, or from tarn list.
# shellcheck shell=bash

# Prints the names of one kind in tarn list, or after "NAME:" that one's parameters.
_tarn_listed() {
    local tarn=$1 kind=$2 typed=$3
    "$tarn" list --format csv | TYPED=$typed awk -F , -v kind="$kind" '
        BEGIN { stem = ENVIRON["TYPED"]; sub(/[^:,]*$/, "", stem) }
        $1 == kind && stem == "" && $3 == "" { print $2 }
        $1 == kind && index(stem, $2 ":") == 1 && $3 != "" { print stem $3 "=" }'
}

# Prints what could stand where `typed` does. Nothing means that a file's name may.
_tarn_candidates() {
    local tarn=$1 command=$2 before=$3 typed=$4 help
    help=$("$tarn" ${command:+"$command"} --help) || return
    if [[ -z $command && $typed == -* ]]; then
        printf '%s\n' --help --version
    elif [[ -z $command ]]; then
        awk '/^  [a-z]/ { print $1 }' <<<"$help"
    elif [[ $typed == -* ]]; then
        sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help"
    elif [[ $before == --scheduler || $before == --estimator || $before == --disable-rule ]]; then
        _tarn_listed "$tarn" "${before##*-}s" "$typed"
    elif [[ $before == import ]]; then
        printf '%s\n' hdfs listing
    elif [[ $help =~ \ "$before"=([a-z-]+(\|[a-z-]+)+) ]]; then
        tr '|' '\n' <<<"${BASH_REMATCH[1]}"
    fi
}

_tarn() {
    local tarn=${1/#~\//$HOME/} last_part=$2 words command='' before typed candidate
    # COMP_WORDS is also split at = and :, so the line is split here at blanks alone.
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}_"
    typed=${words[-1]%_} before=${words[-2]}
    ((${#words[@]} > 2)) && command=${words[1]}
    [[ $typed == --*=* ]] && before=${typed%%=*} typed=${typed#*=}

    COMPREPLY=()
    while read -r candidate; do
        # Bash replaces only what follows the last = or :.
        [[ $candidate == "$typed"* ]] && COMPREPLY+=("${candidate#"${typed%"$last_part"}"}")
    done < <(_tarn_candidates "$tarn" "$command" "$before" "$typed" 2>/dev/null)
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

complete -o default -F _tarn tarn
