# Runs in place of `cargo`. For `cargo test` it has every test binary, and rustdoc, started by cargo-tests.sh.

PATH=$path_without_shim
for verb do case $verb in -* | +*) ;; *) break ;; esac; done
case $verb in fmt | metadata | clean | fetch | tree | locate-project | -*) exec "$real" "$@" ;; esac
forget_stale_builds "$@"
case $verb in t | test) ;; *) exec "$real" "$@" ;; esac
case " $* " in *" --no-run "* | *" --list "* | *" --help "* | *" -h "*) exec "$real" "$@" ;; esac

# A project that has its own way to start test binaries keeps it, and is read from its output.
folder=$PWD/
while [ -n "$folder" ]; do
  folder=${folder%/*}
  for config in "$folder/.cargo" "${CARGO_HOME:-$HOME/.cargo}"; do
    if grep -qsE '^[^#]*(runner|rustdoc) *=' "$config/config" "$config/config.toml"; then exec "$real" "$@"; fi
  done
done
if env | grep -q '^CARGO_TARGET_.*_RUNNER='; then exec "$real" "$@"; fi

style=pretty is_past_verb='' is_for_tests='' previous=''
case " $* " in
  *" --format"[=\ ]"junit "*) style=own ;;
  *" --format"[=\ ]"json "*) style=json ;;
  *" --format"[=\ ]"terse "* | *" -q "* | *" --quiet "*) style=terse ;;
esac
for arg do
  shift
  option=$previous previous=$arg
  if [ -n "$is_for_tests" ] && [ $style != own ]; then
    # The test binary takes each of these only once.
    case $option in --format | -Z) continue ;; esac
    case $arg in --format | --format=* | -Z* | --report-time) continue ;; esac
  elif [ "$arg" = --no-fail-fast ]; then
    continue
  elif [ "$arg" = -- ]; then
    is_for_tests=1
  fi
  set -- "$@" "$arg"
  if [ -z "$is_past_verb" ] && [ "$arg" = "$verb" ]; then
    is_past_verb=1
    # An old failure in one binary would hide every new one in those after it.
    set -- "$@" --no-fail-fast --config "$scratch/config.toml"
  fi
done

start=$scratch/$(date +%s)-$$.start
mkdir "$start" || exit
printf '%s\n' "${root:-$PWD}" >"$start/root"
printf '%s\n' "$style" >"$start/style"
printf '%s\n' "$RUSTDOC" >"$start/rustdoc"
OVERSEER_MCP_CARGO=$start RUSTDOC=$scratch/rustdoc "$real" "$@"
code=$?
echo $code >"$start/code"
exit $code
