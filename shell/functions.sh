# shellcheck shell=bash
# ccf WORDS     resume the session whose title, first prompt, project or branch has the words
# ccs PATTERN   resume the session that holds the text anywhere
# With no argument, both open the picker.

# The shell itself runs the command, so that it stays in the project afterwards.
function __ccfind_resume {
  local line
  if [ "$#" -gt 1 ]; then set -- "$1" "$(shift; IFS=' '; builtin printf %s "$*")"; else set -- --pick; fi
  line=$(command ccfind resume --print "$@") || return
  case $line in
    'cd '*) builtin eval "builtin $line" ;;
    *) builtin eval "$line" ;;
  esac
}

function ccf { __ccfind_resume -s "$@"; }
function ccs { __ccfind_resume -g "$@"; }
