# Completion. ccfind is started only when Tab is pressed.
function __ccfind_complete {
  local -a lines choices
  local line
  lines=("${(@f)$(command ccfind __complete -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" < /dev/null 2> /dev/null)}")
  compset -P 1 '--[^=]#='
  case $lines[1] in
    folders) _files -/ ;;
    files) _files ;;
    words)
      for line in "${(@)lines[2,-1]}"; do
        choices+=("${${${line//\\/\\\\}%$'\t'}/$'\t'/:}")
      done
      _describe -V ccfind choices
      ;;
    *) return 1 ;;
  esac
}

# compinit may come later in the file, or from a plugin manager after the first prompt.
function __ccfind_register {
  emulate -L zsh
  (( $+functions[compdef] )) || return 0
  compdef __ccfind_complete ccfind
  precmd_functions=(${precmd_functions:#__ccfind_register})
}
if [[ -o interactive ]]; then
  autoload -Uz add-zsh-hook && add-zsh-hook precmd __ccfind_register
fi
