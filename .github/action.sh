#!/usr/bin/env bash
# The last step of action.yml: turns the Action's inputs into a call of crdsmith.
set -euo pipefail

args=(check)

# add PREFIX LINES appends an argument for each line that is not empty.
add() {
  local line
  while read -r line; do
    [[ -z $line ]] || args+=("$1$line")
  done <<<"$2"
}

add --output= "${INPUT_FORMAT-}"
add --kubernetes= "${INPUT_KUBERNETES-}"
add --crds= "${INPUT_CRDS-}"
add "" "${INPUT_ARGS-}"
args+=(--)
add "" "${INPUT_PATHS:-.}"

if [[ -z ${INPUT_OUTPUT_FILE-} ]]; then
  exec "$CRDSMITH" "${args[@]}"
fi

# The report stays out of the workspace until the walk is over, or it could be an input.
report=$(mktemp)
status=0
"$CRDSMITH" "${args[@]}" >"$report" || status=$?
cat "$report" >"$INPUT_OUTPUT_FILE"
rm "$report"
exit "$status"
