# Troupe's integration for zsh 5.3 and later. ZDOTDIR points here for this one
# file; zsh then reads the user's other files from where they always are.
# daemon/terminal/mark-reports.ts describes the reports.

typeset -g +x __troupe_token=$'\e]7770;\037'"${TROUPE_BOOT_SECRET-};"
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
  } 2>/dev/null
}

__troupe_drawn() {
  {
    builtin emulate -L zsh
    if [[ $CONTEXT != start ]]; then return 0; fi
    # A command that replaced the list of hooks has kept ours from running.
    if (( ! ${precmd_functions[(Ie)__troupe_prompt]} )); then __troupe_prompt; fi
    __troupe_report c
  } 2>/dev/null
}

__troupe_started() {
  {
    local line=${1-}
    if [[ -o hist_ignore_space && $line == ' '* ]]; then line=; fi
    if [[ -n ${HISTORY_IGNORE-} && $line == ${~HISTORY_IGNORE} ]]; then line=; fi
    __troupe_report o "$line"
  } 2>/dev/null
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
  if [[ -o zle ]] && builtin zmodload zsh/zle; then add-zle-hook-widget line-init __troupe_drawn; fi
  __troupe_prompt
}

# This runs before the first prompt, after all of the user's files, whatever they do to the hooks.
builtin zmodload zsh/sched && builtin sched +0 __troupe_install

if [[ -o rcs && -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then builtin source "${ZDOTDIR:-$HOME}/.zshenv"; fi
