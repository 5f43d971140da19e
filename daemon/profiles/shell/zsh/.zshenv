# Troupe's integration for zsh 5.3 and later. ZDOTDIR points here for this one
# file; zsh then reads the user's other files from where they always are.
# daemon/terminal/mark-reports.ts describes the reports.

typeset -g +x __troupe_token=$'\e]7770;\037'"${TROUPE_BOOT_SECRET-};"
typeset -g +x __troupe_inbox=${TROUPE_BOOT_INBOX-}
typeset -ga __troupe_options
if [[ -n ${TROUPE_BOOT_ZDOTDIR+set} ]]; then ZDOTDIR=$TROUPE_BOOT_ZDOTDIR; else unset ZDOTDIR; fi
if [[ ${TROUPE_BOOT_READ-} == nothing ]]; then unsetopt rcs; fi
unset -m 'TROUPE_BOOT_*'

# Writes to the terminal, wherever standard output has been sent.
__troupe_report() {
  builtin print -rn -- "${3-}$__troupe_token$1${2-}$__troupe_token"$'\a' >>$TTY
}

# The hooks discard standard error, where `set -x` would show the secret.
__troupe_prompt() {
  {
    local code=$?
    builtin emulate -L zsh
    __troupe_report f $code
    # Mouse and focus reports are switched off.
    __troupe_report p "$PWD" $'\e[?9;1000;1002;1003;1004;1006;1016l'
    __troupe_hook
    if [[ ! -o zle ]]; then __troupe_report a keyless; fi
  } 2>/dev/null
}

__troupe_drawn() {
  {
    __troupe_restore
    builtin emulate -L zsh
    if [[ $CONTEXT != start ]]; then return 0; fi
    # Each time, since plugins replace whole keymaps.
    local keymap
    for keymap in main vicmd; do builtin bindkey -M $keymap $'\e[7770~' __troupe_take; done
    # A command that replaced the list of hooks has kept ours from running.
    if (( ! ${precmd_functions[(Ie)__troupe_prompt]} )); then __troupe_prompt; fi
    __troupe_report c
  } 2>/dev/null
}

__troupe_started() {
  {
    __troupe_restore
    local line=${1-}
    if [[ -o hist_ignore_space && $line == ' '* ]]; then line=; fi
    if [[ -n ${HISTORY_IGNORE-} && $line == ${~HISTORY_IGNORE} ]]; then line=; fi
    __troupe_report o "$line"
  } 2>/dev/null
}

# Puts a tool's line into the line editor, if that is empty, and runs it.
__troupe_take() {
  {
    if [[ -n $BUFFER || $CONTEXT != start ]]; then
      __troupe_report a occupied
      return 0
    fi
    __troupe_report a taking
    local __troupe_line=
    if [[ -r $__troupe_inbox ]]; then __troupe_line=$(<"$__troupe_inbox") || :; fi
    if [[ -z $__troupe_line ]]; then
      __troupe_report a nothing
      return 0
    fi
    # The line is read as a script's would be, and nobody is asked about its spelling.
    local option
    # It is too late to switch history expansion off, but not to take its characters away.
    typeset -g +x __troupe_histchars=$histchars histchars=$'\0\0#'
    for option in correct correct_all no_interactive_comments; do
      if [[ -o $option ]]; then __troupe_options+=("$option"); builtin unsetopt "$option"; fi
    done
    # What does not parse would leave the shell waiting for more. Through eval it is an error.
    if ! __troupe_parses; then __troupe_line="eval -- ${(q+)__troupe_line}"; fi
    BUFFER=$__troupe_line
    CURSOR=${#BUFFER}
    builtin zle .accept-line
  } 2>/dev/null
}

# Whether the line holds a command, and one after it would stand alone, as zsh's listing of both shows.
__troupe_parses() {
  builtin setopt local_options no_all_export no_ksh_arrays
  builtin eval 'functions[__troupe_trial]="$__troupe_line"$'"'\\n__troupe_next'" || return 1
  local listing=${functions[__troupe_trial]-}
  builtin unfunction __troupe_trial || :
  [[ $listing == *$'\n\t__troupe_next' ]]
}

__troupe_restore() {
  if (( ${#__troupe_options[@]} )); then builtin setopt "${__troupe_options[@]}"; fi
  __troupe_options=()
  if (( ${+__troupe_histchars} )); then typeset -g +x histchars=$__troupe_histchars; fi
  unset __troupe_histchars
}

# Puts our hooks nearest to the command, so that what the user's hooks print is not taken for its output.
__troupe_hook() {
  builtin emulate -L zsh
  typeset -ga precmd_functions preexec_functions
  precmd_functions=(__troupe_prompt ${precmd_functions:#__troupe_prompt})
  preexec_functions=(${preexec_functions:#__troupe_started} __troupe_started)
  # zsh draws this sign for an unfinished line before it runs any hook.
  local finished="%{${__troupe_token}f%?$__troupe_token"$'\a%}'
  if [[ ${PROMPT_EOL_MARK-} != "$finished"* ]]; then
    typeset -g +x PROMPT_EOL_MARK=$finished${PROMPT_EOL_MARK-%B%S%#%s%b}
  fi
}

__troupe_install() {
  builtin emulate -L zsh -o no_xtrace
  builtin autoload -Uz add-zle-hook-widget
  if [[ -o zle ]] && builtin zmodload zsh/zle; then
    add-zle-hook-widget line-init __troupe_drawn
    builtin zle -N __troupe_take
  fi
  __troupe_prompt
}

# This runs before the first prompt, after all of the user's files, whatever they do to the hooks.
builtin zmodload zsh/sched && builtin sched +0 __troupe_install

if [[ -o rcs && -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then builtin source "${ZDOTDIR:-$HOME}/.zshenv"; fi
