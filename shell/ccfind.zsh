function __ccfind_put {
  emulate -L zsh
  local line
  line=$(command ccfind "$@") && [[ -n $line ]] && BUFFER=$line && CURSOR=$#BUFFER
  zle reset-prompt
}

# Puts the resume command on the command line. To use it:  bindkey '^X^R' ccfind-widget
function ccfind-widget { __ccfind_put resume --print --pick; }

# The same for a command that an agent ran. To use it:  bindkey '^X^A' ccfind-commands-widget
function ccfind-commands-widget { __ccfind_put commands --pick --visible -- "$BUFFER"; }

if [[ -o zle ]]; then zle -N ccfind-widget; zle -N ccfind-commands-widget; fi
