# Cargo takes a source file for unchanged if its time is older than the last build, as it is after `mv` or `cp -p`.
# This removes cargo's note of such a build, so that it builds again. No file of the user's is touched.

newline='
'

# Prints a value of what `cargo metadata` has said.
metadata_value() { printf '%s\n' "$metadata" | sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p"; }

# Prints the sources that a build has read, and the folders that they are in, since those may have been moved too.
sources_in() {
  awk '/^[^#].*:$/ { sub(/:$/, ""); gsub(/\\ /, " "); if (/^\//) next
    do if (!seen[$0]++) print "./" $0; while (sub(/\/[^\/]*$/, "")) }' "$@" 2>/dev/null
}

# Sets `root` to the workspace's folder. Its arguments are cargo's.
forget_stale_builds() {
  toolchain='' manifest='' builds='' previous=''
  for arg do
    case $previous=$arg in
      *=--) break ;;
      =+*) toolchain=$arg ;;
      --manifest-path=* | *=--manifest-path=*) manifest=${arg#--manifest-path=} ;;
      --target-dir=* | *=--target-dir=*) builds=${arg#--target-dir=} ;;
    esac
    previous=$arg
  done
  metadata=$("$real" $toolchain metadata --no-deps --offline --format-version 1 ${manifest:+--manifest-path "$manifest"} 2>/dev/null)
  root=$(metadata_value workspace_root)
  [ -n "$root" ] || return 0
  : "${builds:=$(metadata_value build_directory)}" "${builds:=$(metadata_value target_directory)}"
  builds=$(cd "$builds" 2>/dev/null && pwd -P) || return 0
  # Worktrees that share a folder for builds take each other's for their own.
  case $builds/ in "$(cat "$scratch/home")"/*) is_shared= ;; *) is_shared=$(cat "$scratch/worktrees") ;; esac
  (
    cd "$root" || exit
    IFS=$newline
    for name in $(printf '%s\n' "$metadata" | grep -o '{"name":"[^"]*","version"' | cut -d '"' -f 4); do
      for note in "$builds"/*/.fingerprint/"$name"-????????????????/dep-* "$builds"/*/*/.fingerprint/"$name"-????????????????/dep-*; do
        [ -f "$note" ] || continue
        unit=${note%/*} profile=${note%/.fingerprint/*}
        sources=$(sources_in "$profile"/deps/*-"${unit##*-}".d || sources_in "$profile/build/${unit##*/}"/*.d)
        moved=$(set -f; [ -z "$sources" ] || find -H $sources -prune -cnewer "$note" ! -newer "$note" 2>/dev/null)
        [ -z "$moved$is_shared" ] || rm -f "$note"
      done
    done
  )
}
