# Runs in place of `go`, and has `go test` write its events. Each start leaves a folder in $scratch.

PATH=$path_without_shim
is_test=
case $1 in
  test) is_test=1 ;;
  -C) [ "$3" != test ] || is_test=1 ;;
  -C=*) [ "$2" != test ] || is_test=1 ;;
esac
for arg do
  case $arg in
    -args | --args) break ;;
    -c | -n | -h | -help | -list | -list=*) is_test= ;;
  esac
done
[ -n "$is_test" ] || exec "$real" "$@"

newline='
'
style=brief packages='' build_flags='' flag='' is_past_packages='' is_past_flags='' has_verb='' fails_fast=''
case " $GOFLAGS " in
  *" -json "*) style=json ;;
  *" -v "*) style=verbose ;;
esac

# Notes a flag and its value, and fails for one that is to be left out.
take_flag() {
  case $1 in
    -C) cd "$2" || exit; return 1 ;;
    -json) [ "$2" = false ] || style=json; return 1 ;;
    -v) [ "$2" = false ] || [ $style = json ] || style=verbose ;;
    -bench) [ $style = json ] || style=verbose ;;
    -failfast) fails_fast=1 ;;
    -tags | -mod | -modfile | -overlay | -race) build_flags=$build_flags$1=$2$newline ;;
    -cover | -covermode | -coverpkg | -coverprofile) [ ! -e "$scratch/folders" ] ;;
  esac
}

# The arguments are replaced by the flags among them. The packages are set aside.
for arg do
  shift
  if [ -n "$is_past_flags" ]; then
    set -- "$@" "$arg"
    continue
  fi
  if [ -n "$flag" ]; then
    # Only a flag of the test binary's own may turn out to have no value.
    case $flag$arg in
      "$flag"[!-]* | "$flag" | -*flags-*)
        if take_flag "$flag" "$arg"; then set -- "$@" "$flag" "$arg"; fi
        flag=
        continue ;;
    esac
    set -- "$@" "$flag"
    flag=
  fi
  case $arg in --?*) arg=${arg#-} ;; esac
  case $arg in -*) [ -z "$packages" ] || is_past_packages=1 ;; esac
  case $arg in
    -args | --) is_past_flags=1; set -- "$@" "$arg" ;;
    -*=*) if take_flag "${arg%%=*}" "${arg#*=}"; then set -- "$@" "$arg"; fi ;;
    -[avx] | -race | -[am]san | -cover | -short | -failfast | -json | -work | -trimpath | -benchmem | -fullpath | \
      -buildvcs | -modcacherw | -linkshared | -artifacts)
      if take_flag "$arg" true; then set -- "$@" "$arg"; fi ;;
    -*) flag=$arg ;;
    *)
      if [ -z "$has_verb" ]; then has_verb=1
      elif [ -z "$is_past_packages" ]; then packages=$packages$arg$newline
      else set -- "$@" "$arg"
      fi ;;
  esac
done
[ -z "$flag" ] || set -- "$@" "$flag"

start=$(mktemp -d "$scratch/$(date +%s)-XXXXXX") && mv "$start" "$start.start" && start=$start.start || exit
pwd >"$start/cwd"
[ -z "$fails_fast" ] || : >"$start/failfast"
set -f
IFS=$newline
format='{{.ImportPath}}{{"\t"}}{{.Dir}}{{range .TestGoFiles}}{{"\t"}}{{.}}{{end}}{{range .XTestGoFiles}}{{"\t"}}{{.}}{{end}}'
"$real" list -e -find -f "$format" $build_flags $packages >"$start/packages" 2>/dev/null

if [ -e "$scratch/folders" ]; then
  chosen=$(awk -F '\t' 'FILENAME == ARGV[1] { wanted[$0]; next } $2 in wanted { print $1 }' "$scratch/folders" "$start/packages")
  # If nothing could be listed, `go test` says why.
  if [ -z "$chosen" ] && [ -s "$start/packages" ]; then
    : >"$start/events"
    echo 0 >"$start/code"
    exit 0
  fi
  case $chosen in "" | command-line-arguments) ;; *) packages=$chosen ;; esac
  # A -run of the command's own comes later, and so counts in place of this one.
  set -- "-run=$(cat "$scratch/names")" "$@"
fi
[ ! -e "$scratch/rerun" ] || set -- -count=1 "$@"

{ "$real" test -json $packages "$@"; echo $? >"$start/code"; } |
  report=$start/events awk -v style=$style -v max_subtests=50000 -f "$scratch/events.awk" ||
  # Without its reader the run has been cut off, through no fault of the project's.
  kill -s KILL $$
exit "$(cat "$start/code")"
