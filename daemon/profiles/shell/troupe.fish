# Troupe's integration for fish 3.2 and later, which runs after the user's files.
# Its argument is the inbox, which at first holds the secret.
# daemon/terminal/mark-reports.ts describes the reports.

read --local secret <$argv[1]
command rm -f -- $argv[1]
set --global --unexport __troupe_token \e"]7770;"\x1f"$secret;"
set --global --unexport __troupe_inbox $argv[1]

function __troupe_report --argument-names letter payload
    builtin printf '%s%s%s%s\a' $__troupe_token $letter "$payload" $__troupe_token
end

function __troupe_prompt --on-event fish_prompt
    # Mouse and focus reports are switched off.
    builtin printf '\e[?9;1000;1002;1003;1004;1006;1016l'
    __troupe_report p $PWD
    # Each time, since a change of key bindings may erase these.
    for mode in default insert
        bind --mode $mode \e\[7770~ __troupe_take
    end

    if functions --query __troupe_user_prompt; or not functions --query fish_prompt
        return
    end
    functions --copy fish_prompt __troupe_user_prompt
    function fish_prompt
        set --local lines (__troupe_user_prompt $argv)
        set --query lines[1]; or set lines ''
        set lines[-1] $lines[-1](__troupe_report c)
        builtin printf '%s\n' $lines
    end
end

# Puts a tool's line into the line editor, if that is empty, and runs it.
function __troupe_take
    if string length --quiet -- (commandline)
        __troupe_report a occupied
        return
    end
    __troupe_report a taking
    set --local line
    if not test -r $__troupe_inbox; or not read --null line <$__troupe_inbox
        __troupe_report a nothing
        return
    end
    commandline --replace -- $line
    # fish would keep what does not parse in the editor. Through eval it is an error.
    # A control character would break out of the title in which fish shows the line.
    if not commandline --is-valid 2>/dev/null; or string match --quiet --regex '[\x01-\x08\x0b-\x1f]' -- $line
        commandline --replace -- "eval "(string escape -- $line)
    end
    commandline --function execute
end

function __troupe_started --on-event fish_preexec --argument-names line
    # Commands find the user's own prompt function, to show, change or save.
    if functions --query __troupe_user_prompt
        functions --erase fish_prompt
        functions --copy __troupe_user_prompt fish_prompt
        functions --erase __troupe_user_prompt
    end

    if functions --query fish_should_add_to_history
        fish_should_add_to_history $line; or set line ''
    else if string match --quiet -- ' *' $line
        set line ''
    end
    if test -n "$fish_private_mode"
        set line ''
    end
    __troupe_report o $line
end

function __troupe_finished --on-event fish_postexec
    __troupe_report f $status
end
