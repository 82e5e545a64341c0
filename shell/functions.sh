# shellcheck shell=bash
# ccf WORDS     resume the session whose title, first prompt, project or branch has the words
# ccs PATTERN   resume the session that holds the text anywhere
# Both take filters too, such as --here. With no text, they open the picker.

# The shell itself runs the command, so that it stays in the project afterwards.
function __ccfind_resume {
  local line
  line=$(command ccfind resume --print --as "$@") || return
  case $line in
    'cd '*) builtin eval "builtin $line" ;;
    *) builtin eval "$line" ;;
  esac
}

function ccf { __ccfind_resume ccf "$@"; }
function ccs { __ccfind_resume ccs "$@"; }
