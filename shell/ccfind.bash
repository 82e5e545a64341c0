# shellcheck shell=bash
function __ccfind_put {
  local line
  line=$(command ccfind "$@") && [ -n "$line" ] || return 0
  if [ -n "${READLINE_LINE+set}" ]; then
    READLINE_LINE=$line
    READLINE_POINT=${#line}
  elif [[ -o emacs && $line != *[[:cntrl:]]* ]]; then
    # bash 3.2, as on macOS, cannot set the line. Asked how it is (5n), a terminal answers as if a key
    # were pressed (0n), and that key is bound to clear the line and type the command.
    line=${line//\\/\\\\}
    builtin bind '"\e[1n": kill-whole-line'
    builtin bind "\"\\e[0n\": \"\\e[1n${line//\"/\\\"}\""
    builtin printf '\033[5n' > /dev/tty
  else
    # Its vi mode does not take that answer for a key, and a typed newline would run the command.
    builtin history -s -- "$line"
    builtin printf '%s\n' 'ccfind: press Up for the command'
  fi
}

# Puts the resume command on the command line. To use it:  bind -x '"\C-x\C-r": ccfind-widget'
function ccfind-widget { __ccfind_put resume --print --pick; }

# The same for a command that an agent ran. To use it:  bind -x '"\C-x\C-a": ccfind-commands-widget'
function ccfind-commands-widget { __ccfind_put commands --pick --visible -- "${READLINE_LINE-}"; }
