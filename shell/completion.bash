# shellcheck shell=bash
# Completion. ccfind is started only when Tab is pressed.
function __ccfind_complete {
  local kind word about words=() rows=()
  COMPREPLY=()
  {
    IFS= builtin read -r kind || return 0
    while IFS=$'\t' builtin read -r word about; do
      words+=("$word")
      builtin printf -v about '%-18s %s' "$word" "$about"
      rows+=("${about:0:${COLUMNS:-80}-2}")
    done
  } < <(command ccfind __complete --line="${COMP_LINE:0:COMP_POINT}" < /dev/null 2> /dev/null)
  case $kind:${#words[@]}:${COMP_TYPE-} in
    folders:*) builtin compopt -o dirnames 2> /dev/null ;;
    files:*) builtin compopt -o default 2> /dev/null ;;
    words:0:*) ;;
    words:1:*) COMPREPLY=("${words[@]}") ;;
    # Descriptions are added only when readline lists the choices, never when it inserts them.
    words:*:63 | words:*:33 | words:*:64) COMPREPLY=("${rows[@]}") ;;
    words:*) COMPREPLY=("${words[@]}") ;;
  esac
  return 0
}
case $-:$BASH_VERSION in
  *i*:3.*) builtin complete -o default -F __ccfind_complete ccfind ;; # it has no compopt
  *i*:*) builtin complete -o nosort -F __ccfind_complete ccfind 2> /dev/null ||
    builtin complete -F __ccfind_complete ccfind ;;
esac
