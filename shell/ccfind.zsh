# Puts the resume command on the command line. To use it:  bindkey '^X^R' ccfind-widget
function ccfind-widget {
  emulate -L zsh
  local line
  line=$(command ccfind resume --print --pick) && [[ -n $line ]] && BUFFER=$line && CURSOR=$#BUFFER
  zle reset-prompt
}
if [[ -o zle ]]; then zle -N ccfind-widget; fi
