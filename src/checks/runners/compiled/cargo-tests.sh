#!/bin/sh
# Cargo starts this with a test binary and its arguments, or under the name `rustdoc` in place of that program.
# It has the tests write their events, and leaves a folder for them in that of the start.

scratch=${0%/*} start=$OVERSEER_MCP_CARGO
read -r root <"$start/root"
read -r style <"$start/style"
read -r RUSTDOC <"$start/rustdoc"
unset OVERSEER_MCP_CARGO
[ -n "$RUSTDOC" ] || unset RUSTDOC
# libtest wants this variable for its events. The compiler reads its value as the name of a crate, so nothing else changes.
bootstrap=${RUSTC_BOOTSTRAP:-overseer_mcp}
has_filter='' previous=''

if [ "${0##*/}" = rustdoc ]; then
  case " $* " in *" --test "*) ;; *) exec "${RUSTDOC:-rustdoc}" "$@" ;; esac
  for arg do
    shift
    option=$previous previous=$arg
    case $option=$arg in
      # With a program that starts them, all doctests would share one process.
      --*runtool=* | *=--test-runtool | *=--runtool) continue ;;
      --test=*) source=$arg ;;
      --test-args=[!-]* | --test-args=--skip*) has_filter=1 ;;
    esac
    set -- "$@" "$arg"
  done
  set -- "${RUSTDOC:-rustdoc}" "$@"
  pass=--test-args
  [ ! -e "$scratch/only" ] ||
    filters=$(within=$CARGO_MANIFEST_DIR/ awk -F '\t' 'substr($1, 1, length(ENVIRON["within"])) == ENVIRON["within"] && $3 != "" { print $3 }' "$scratch/only")
else
  sources=$(sed -n '/^#/d; s/\\ / /g; s/:$//p' "$1.d" 2>/dev/null)
  source=$(printf '%s\n' "$sources" | head -n 1)
  for arg do case $arg in "$1" | --test-threads=*) ;; [!-]* | --skip* | --exact) has_filter=1 ;; esac; done
  # A target with `harness = false` takes other arguments.
  grep -qF RUST_TEST_SHUFFLE_SEED "$1" || style=own
  pass=
  # A crate's root has tests of any name, which `*` stands for.
  [ ! -e "$scratch/only" ] || filters=$(printf '%s\n' "$sources" | root=$root awk -F '\t' '
    !is_past { at[ENVIRON["root"] "/" $0] = FNR; next }
    $1 in at && $2 != "" { print (at[$1] == 1 && $2 ~ /::$/ ? "*" : $2) }' - is_past=1 "$scratch/only")
fi

if [ -e "$scratch/only" ]; then
  [ -n "$filters" ] || exit 0
  case $has_filter$style$filters in
    1* | own* | *\**) ;;
    *)
      set -f
      for filter in $filters; do set -- "$@" $pass "$filter"; done
      case $pass$filters in --test-args* | *:: | *::[!A-Za-z_]*) ;; *) set -- "$@" --exact ;; esac
      set +f ;;
  esac
fi
[ "$style" = own ] || set -- "$@" $pass -Zunstable-options $pass --format=json $pass --report-time

count=$(($(ls "$start" | wc -l) + 100000))
run=$start/$count.run
mkdir "$run" || exit
printf '%s\n' "${source:-$CARGO_MANIFEST_DIR/Cargo.toml}" >"$run/source"
[ "$style" != own ] || : >"$run/opaque"
# A pipe would stay open for as long as any process that a test has left behind.
RUSTC_BOOTSTRAP=$bootstrap "$@" >"$run/printed" 2>&1
code=$?
report=$run/events awk -v style="$style" -f "$scratch/events.awk" "$run/printed"
rm "$run/printed"
echo $code >"$run/code"
exit $code
