# Troupe's integration for bash 3.2 and later. bash reads this in place of its
# start-up files. daemon/terminal/mark-reports.ts describes the reports.
#
# Everything that holds the secret is defined before the user's files run, so
# that their `set -a` cannot export it and their aliases cannot change it.

__troupe_token=$'\e]7770;\037'"${TROUPE_BOOT_SECRET-};"
__troupe_inbox=${TROUPE_BOOT_INBOX-}
export -n __troupe_token __troupe_inbox
__troupe_read=${TROUPE_BOOT_READ-}
__troupe_rcfile=${TROUPE_BOOT_RCFILE-~/.bashrc}
__troupe_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))

if [[ -n ${TROUPE_BOOT_SCRIPT-} ]]; then
  # POSIX mode served only to get here. Undo what it changed.
  set +o posix
  shopt -u inherit_errexit 2>/dev/null || :
  if [[ -n ${TROUPE_BOOT_ENV+set} ]]; then ENV=$TROUPE_BOOT_ENV; else unset ENV; fi
  if [[ -n ${TROUPE_BOOT_HISTFILE-} ]]; then HISTFILE=~/.bash_history; fi
fi
unset "${!TROUPE_BOOT_@}"

# The hooks write to the terminal, and stay out of `set -x`. Descriptor 9 is where the prompt goes.
# A status before && is passed on without setting off `set -e` or an ERR trap.
__troupe_first='{ __troupe_finished && :; } >/dev/tty 2>/dev/null'
__troupe_last='{ __troupe_prompt && :; } 9>&2 >/dev/tty 2>/dev/null'
# An element of PROMPT_COMMAND that shows the array to be the one that we laid out.
__troupe_gap='# troupe'

# The prompts name variables, so one that is exported carries no secret, and is
# harmless in another shell.
__troupe_ps1='\[${__troupe_drawn-}\]'
__troupe_ps0='$({ __troupe_started; } 2>/dev/null)'
if ((__troupe_version >= 503)); then __troupe_ps0='${ { __troupe_started; } 2>/dev/null; }'; fi
if ((__troupe_version >= 501)); then
  # These expand to nothing. One renews the stamp for the next line of a paste.
  __troupe_ps0+='${__troupe_last:0:__troupe_before=HISTCMD,0}'
  # The other puts the last hook back if PROMPT_COMMAND was replaced whole.
  __troupe_ps0+='${__troupe_last#"${PROMPT_COMMAND[999]:=$__troupe_last}"}'
fi
# A tool's line is known already, which saves the fork.
__troupe_ps0='${__troupe_token:+${__troupe_taken:-'$__troupe_ps0'}}'
# Inside an open quote bash cannot run a bound command, so the host is told that a line goes on.
__troupe_ps2='\[${__troupe_more-}${__troupe_unfinished=}'
# Backquotes, since $( ) would use the parser, which is in the middle of that line.
__troupe_ps2+='${__troupe_aside:+`__troupe_answer unfinished >/dev/tty 2>/dev/null`}\]'
if ((__troupe_version < 404)); then __troupe_ps0=; fi

__troupe_finished() {
  local status=$?
  builtin printf '%sf%s%s\a' "$__troupe_token" "$status" "$__troupe_token"
  return "$status"
}

# Sets $stamp to something that changes when a line enters the history.
__troupe_stamp() {
  if ((__troupe_version >= 501)) && [[ ${HISTCONTROL-} != *erasedups* ]]; then
    stamp=${HISTCMD-}
  else
    stamp=$(HISTTIMEFORMAT='' builtin history 1)
  fi
}

__troupe_started() {
  local status=$?
  if [[ -n ${__troupe_aside-} ]]; then __troupe_report_line >/dev/tty; else __troupe_report_line; fi
}

# bash reveals the line only through its history.
__troupe_report_line() {
  # The lines of one paste run with no prompt between them.
  builtin printf '%sf%s%s\a' "$__troupe_token" "$status" "$__troupe_token"
  local letter=h stamp
  if [[ ! -o history ]]; then
    letter=o
  elif [[ -n ${HISTIGNORE-} || ${HISTCONTROL-} == *ignore[sb]* ]]; then
    # Without these settings, a line that did not enter the history can only be a repeat.
    __troupe_stamp
    if [[ $stamp == "${__troupe_before-}" ]]; then letter=r; fi
  fi
  builtin printf '%s%s' "$__troupe_token" "$letter"
  if [[ $letter != o ]]; then HISTTIMEFORMAT='' builtin history 1; fi
  builtin printf '%s\a' "$__troupe_token"
}

__troupe_prompt() {
  local status=$? stamp
  # The status again, in case the first hook was displaced. Then mouse and focus reports are switched off.
  builtin printf '%sf%s%s\a\e[?9;1000;1002;1003;1004;1006;1016l%sp%s%s\a' \
    "$__troupe_token" "$status" "$__troupe_token" "$__troupe_token" "${PWD-}" "$__troupe_token"
  __troupe_hook
  __troupe_listen
  __troupe_route
  __troupe_stamp
  __troupe_before=$stamp
  if builtin shopt -q promptvars; then
    if [[ ${PS1-} != *"$__troupe_ps1" ]]; then PS1=${PS1-}; PS1=${PS1//"$__troupe_ps1"/}$__troupe_ps1; fi
    if [[ ${PS0-} != *"$__troupe_ps0" ]]; then PS0=${PS0-}; PS0=${PS0//"$__troupe_ps0"/}$__troupe_ps0; fi
    if [[ ${PS2-} != *"$__troupe_ps2"* ]]; then PS2=${PS2-}$__troupe_ps2; fi
  else
    PS1=${PS1-} PS0=${PS0-} PS2=${PS2-}
    PS1=${PS1//"$__troupe_ps1"/} PS0=${PS0//"$__troupe_ps0"/} PS2=${PS2//"$__troupe_ps2"/}
  fi
  __troupe_armed=1
  export -n __troupe_armed __troupe_before PS0
  return "$status"
}

# After `exec 2>FILE` the prompts go to that file, so the reports that they carry are sent apart from them.
__troupe_route() {
  __troupe_aside='' __troupe_drawn="${__troupe_token}c$__troupe_token"$'\a'
  __troupe_more="${__troupe_token}aunfinished$__troupe_token"$'\a'
  if [[ ! -t 9 && ! -t 2 ]]; then
    builtin printf %s "$__troupe_drawn"
    __troupe_aside=1 __troupe_drawn='' __troupe_more=''
  fi
  export -n __troupe_aside __troupe_drawn __troupe_more
}

__troupe_answer() {
  builtin printf '%sa%s%s\a' "$__troupe_token" "$1" "$__troupe_token"
}

# Gets ready for a tool's next line.
__troupe_listen() {
  if [[ -n ${__troupe_options-} ]]; then
    if [[ $__troupe_options == *H* ]]; then set -H; fi
    if [[ -n ${__troupe_hushed-} ]]; then unset -f exit; fi
    # The next key would erase output that shares the prompt's row. These blanks wrap only after such output.
    builtin printf '%*s\r\e[K' "${COLUMNS:-0}" ''
  fi
  if ((__troupe_version < 404)) || [[ ! -o emacs && ! -o vi ]]; then
    __troupe_answer keyless
  elif [[ -n ${__troupe_options-} || -z ${__troupe_bound-} ]]; then
    # A bound command cannot accept the line. So the key stands for two, and the first arms the second.
    local keymap
    for keymap in emacs vi-insert vi-command; do
      builtin bind -m "$keymap" '"\e[7772~": ""'
      if [[ -n ${__troupe_bound-} ]]; then continue; fi
      builtin bind -m "$keymap" '"\e[7770~": "\e[7771~\e[7772~"'
      builtin bind -m "$keymap" -x '"\e[7771~": { __troupe_take "$_" && : "$_"; } >/dev/tty 2>/dev/null'
    done
    __troupe_bound=1
    export -n __troupe_bound
  fi
  unset __troupe_taken __troupe_options __troupe_unfinished __troupe_hushed
}

# Puts a tool's line into the line editor, if that is empty.
__troupe_take() {
  local __troupe_line=''
  if [[ -n ${READLINE_LINE-}${__troupe_unfinished+set} ]]; then
    __troupe_answer occupied
  else
    __troupe_answer taking
    IFS='' builtin read -r -d '' __troupe_line <"$__troupe_inbox" || :
    if [[ -z $__troupe_line ]]; then __troupe_answer nothing; fi
  fi
  if [[ -n $__troupe_line ]]; then
    if ! __troupe_parses; then
      # It would leave the shell waiting for more. Through eval it is an error.
      # After some of those, bash knows no reserved word in the next line, unless another eval comes between.
      __troupe_line="eval -- ${__troupe_line@Q}"
      # bash 5.0 takes the end of such a text for Ctrl+D, and exits.
      if ((__troupe_version == 500)); then __troupe_line="($__troupe_line)"; fi
      __troupe_line+='; eval "(exit $?)"'
    elif [[ $__troupe_line == *$'\n'* ]]; then
      # Apart, each line would be a command, and Ctrl+C would only skip to the next.
      if [[ $__troupe_line != *$'\n' ]]; then __troupe_line+=$'\n'; fi
      if [[ $__troupe_line == ' '* ]]; then __troupe_line=" {$__troupe_line}"; else __troupe_line="{ $__troupe_line}"; fi
    fi
    READLINE_LINE=$__troupe_line READLINE_POINT=${#__troupe_line}
    __troupe_taken="${__troupe_token}o$__troupe_token"$'\a' __troupe_options=$-
    if [[ -n ${__troupe_aside-} ]]; then __troupe_taken=; fi
    export -n __troupe_taken __troupe_options
    if [[ $__troupe_line == *exit* ]]; then __troupe_hush; fi
    set +H
    builtin bind '"\e[7772~": accept-line'
  fi
}

# bash says "exit" as it leaves, which would count as the line's output, but not from a sourced file.
# So for one line, exit is a function, unless the user has one of that name or may be defining it.
__troupe_hush() {
  case $__troupe_line in *'exit('* | *'exit ('* | *'function exit'*) return ;; esac
  if [[ -o posix ]] || builtin declare -F exit >/dev/null; then return; fi
  function exit { builtin source /dev/fd/9 9<<<'builtin exit "$@"'; }
  __troupe_hushed=1
  export -n __troupe_hushed
  export -nf exit
}

# bash parses a whole list before it runs the first command.
__troupe_parses() {
  local trial="return 0; if :; then { $__troupe_line"$'\n}; fi'
  # An unclosed quote, bracket, escape or here-document upsets the parser, so those are worth a fork.
  if [[ $__troupe_line == *[\"\'\`\(\[\{\<\\]* ]]; then (builtin eval "$trial"); else builtin eval "$trial"; fi
}

# Puts our hooks around the user's, or back there if the user has changed theirs.
__troupe_hook() {
  if [[ -n ${bash_preexec_imported-}${__bp_imported-} ]]; then
    # bash-preexec owns PROMPT_COMMAND, and would take a hook after its own for a command.
    if [[ ${precmd_functions[*]-} != *__troupe_prompt* ]]; then
      precmd_functions=(__troupe_finished ${precmd_functions[@]+"${precmd_functions[@]}"} __troupe_prompt)
      if ((__troupe_version < 404)); then preexec_functions+=(__troupe_started); fi
    fi
  elif ((__troupe_version >= 501)); then
    # As elements of an array, all hooks see the command's own $? and PIPESTATUS.
    local first=${PROMPT_COMMAND[0]-} hook hooks=()
    if [[ $first == "$__troupe_first" && ${PROMPT_COMMAND[*]: -1} == "$__troupe_last" ]]; then return; fi
    # An assignment to the variable reaches element 0, but was meant for the user's first hook.
    if [[ ${PROMPT_COMMAND[999]-} == "$__troupe_last" && ${PROMPT_COMMAND[998]-} == "$__troupe_gap" ]]; then
      first=${first//"$__troupe_first"/"${PROMPT_COMMAND[1]:-:}"}
      unset 'PROMPT_COMMAND[1]' 'PROMPT_COMMAND[998]'
    fi
    PROMPT_COMMAND[0]=$first
    for hook in "${PROMPT_COMMAND[@]}"; do
      case $hook in
        "$__troupe_first" | "$__troupe_gap" | "$__troupe_last") ;;
        *) hooks+=("$hook") ;;
      esac
    done
    PROMPT_COMMAND=("$__troupe_first" "${hooks[@]}" [998]="$__troupe_gap" [999]="$__troupe_last")
  elif [[ ${PROMPT_COMMAND-} != "$__troupe_first"*"$__troupe_last" ]]; then
    local hooks=${PROMPT_COMMAND-}
    hooks=${hooks//"$__troupe_first"/:}
    PROMPT_COMMAND=$__troupe_first$'\n'${hooks//"$__troupe_last"/:}$'\n'$__troupe_last
    export -n PROMPT_COMMAND
  fi
}

# Before 4.4 there is no PS0, and the DEBUG trap stands in for it.
__troupe_debug() {
  local status=$? stamp
  __troupe_hook
  # Completions and key bindings run commands at the prompt too.
  if [[ -z ${__troupe_armed-} || -n ${COMP_LINE-}${READLINE_LINE+set} || $BASH_COMMAND == : ]]; then
    return "$status"
  fi
  __troupe_armed=
  # If our own hook comes first, the line was empty, or a ( subshell ), which sets off no trap.
  if [[ $BASH_COMMAND == __troupe_* ]]; then __troupe_stamp; fi
  if [[ ${stamp-none} != "$__troupe_before" ]]; then __troupe_started; fi
  return "$status"
}

# These run at the top level: in a function, their `declare` would make local variables.
if [[ $__troupe_read == profile ]]; then
  if [[ -r /etc/profile ]]; then . /etc/profile; fi
  for __troupe_rcfile in ~/.bash_profile ~/.bash_login ~/.profile; do
    if [[ -r $__troupe_rcfile ]]; then break; fi
  done
fi
if [[ $__troupe_read != nothing && -r $__troupe_rcfile ]]; then
  # A bare name would be looked for on the PATH.
  if [[ $__troupe_rcfile != */* ]]; then __troupe_rcfile=./$__troupe_rcfile; fi
  . "$__troupe_rcfile"
fi
unset __troupe_read __troupe_rcfile

# This fails, and leaves the shell without marks, where PROMPT_COMMAND is read-only.
__troupe_hook 2>/dev/null
if ((__troupe_version < 404)) && [[ -z ${bash_preexec_imported-}${__bp_imported-} ]]; then
  # The user's own trap runs after ours. Passing $_ on keeps its value.
  eval "__troupe_trap=($(trap -p DEBUG))"
  trap -- '{ __troupe_debug "$_" && : "$_"; } >/dev/tty 2>/dev/null'$'\n'"${__troupe_trap[2]-: \"\$_\"}" DEBUG
  unset __troupe_trap
fi
