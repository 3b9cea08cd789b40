# belay's shell integration, for fish. A program cannot move the shell that
# started it, so this function does.
function belay --description 'Run coding agents in sessions'
    set -l skip
    set -l verb ''
    for word in $argv
        if set -q skip[1]
            set skip
        else if contains -- $word -C --directory
            set skip 1
        else if not string match -q -- '-*' $word
            set verb $word
            break
        end
    end
    switch $verb
        case cd
            __belay_cd $argv
        case '' merge rename rm
            __belay_keep_footing $argv
        case '*'
            command belay $argv
    end
end

function __belay_cd
    set -l from $PWD
    set -l answer (BELAY_CD_FROM="$__belay_previous" command belay $argv)
    set -l code $status
    if string match -q -- 'cd:*' $answer[1]
        cd (string sub --start 4 -- "$answer"); or return
        set -g __belay_previous $from
    else if set -q answer[1]
        printf '%s\n' $answer
    end
    return $code
end

# These commands can take the current directory away. Follow a session that was
# renamed, and leave one that was removed for the main checkout.
function __belay_keep_footing
    set -l main (BELAY_CD_FROM='' command belay cd 2>/dev/null)
    command belay $argv
    set -l code $status
    if not test -d "$PWD"; and test -n "$main"
        __belay_cd cd --follow 2>/dev/null; or cd (string sub --start 4 -- $main)
    end
    return $code
end
