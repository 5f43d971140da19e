// Each script hands the words up to the cursor to `troupe completion --words`, so none goes out of date.
// That prints lines of "value<TAB>description", or exits 1 where the shell should offer files.

export const SCRIPTS: Readonly<Record<string, string>> = {
  // As far back as macOS's bash 3.2.
  bash: `_troupe() {
  local words=() word found
  # bash splits --option=value into three words.
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD}"; do [[ $word == = ]] || words+=("$word"); done
  [[ \${COMP_WORDS[COMP_CWORD]} == = ]] && words+=("")
  COMPREPLY=()
  found=$(command troupe completion --words -- "\${words[@]}" 2>/dev/null) || return 0
  compopt +o default 2>/dev/null
  while IFS=$'\\t' read -r word _; do [[ $word ]] && COMPREPLY+=("$word"); done <<<"$found"
  return 0
}
complete -o default -F _troupe troupe
`,
  zsh: `#compdef troupe
_troupe() {
  local found
  if found=$(command troupe completion --words -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null); then
    local -a described=(\${\${\${(f)found}//:/\\\\:}/$'\\t'/:})
    _describe troupe described
  else
    compset -P '--*='
    _files
  fi
}
if [[ $funcstack[1] == _troupe ]]; then _troupe "$@"; else compdef _troupe troupe; fi
`,
  fish: `function __troupe_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    command troupe completion --words -- $words[2..] "$current" 2>/dev/null
    or __fish_complete_path "$current"
end
complete -c troupe -f -a '(__troupe_complete)'
`,
};
