# shellcheck shell=bash
# Completion for bash. flowctl itself works out what to offer.

_flowctl() {
  local line=${COMP_LINE:0:COMP_POINT} words also word
  # COMP_WORDS is also split at = and :, which options and flow names hold.
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=('')
  local kept=${words[-1]%"$2"}
  COMPREPLY=()
  {
    read -r also
    while IFS=$'\t' read -r word _; do
      COMPREPLY+=("${word#"$kept"}")
    done
  } < <("${1/#\~/$HOME}" __complete -- "${words[@]:1}" 2>/dev/null)
  case $also in
  files) also=-f ;;
  programs) also=-c ;;
  *) return ;;
  esac
  local found
  mapfile -t found < <(compgen "$also" -- "$2")
  if ((${#found[@]})); then
    compopt -o filenames
    COMPREPLY+=("${found[@]}")
  fi
}

complete -F _flowctl flowctl
