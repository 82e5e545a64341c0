# shellcheck shell=bash
# Puts the resume command on the command line. To use it:  bind -x '"\C-x\C-r": ccfind-widget'
function ccfind-widget {
  local line
  line=$(command ccfind resume --print --pick) && [ -n "$line" ] || return 0
  READLINE_LINE=$line
  READLINE_POINT=${#line}
}
