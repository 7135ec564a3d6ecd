# Finds and ends the processes of tasks. Each host runs it on its own machine, where its pids mean something.
# script.ts puts the awk programs in front of it, as variables, and report.ts reads what it prints.
#
#   look PARENT TREES WANTED     print the members of each tree and the TCP ports on which they listen; with 1 their
#                                details too, and with 2 also the ports and names of all other processes
#   end PARENT TREES GRACES      end them, each within its ms. As soon as one is over, print those of it that were
#                                killed, were spared or survive, and then "ended TREE"
#   guard                        read trees, one a line (a bare tag forgets one); when input closes, end them
#
# TREES has trees between semicolons, each as TAG LEADER LIVE KNOWN…, with "-" for what it lacks. LIVE is 1 while the
# leader is a child of PARENT that has not been waited for. KNOWN are the ids of members that an earlier look printed.
#
# It exits non-zero if it could not read the processes. Starting programs is most of its cost, so it starts few.

PATH=/usr/bin:/bin:$PATH:/usr/sbin
export LC_ALL=C
NEWLINE='
'
linux=
[ -r /proc/self/stat ] && cd /proc && linux=1

table() {
  echo table
  if [ -n "$linux" ]; then
    # grep reads many small files faster than cat, which maps a new buffer for each.
    grep -saoHE 'OVERSEER_MCP_TASK=[0-9:]+' [0-9]*/environ
    echo "status $?"
    grep -saH '' [0-9]*/stat
  else
    ps axeww -o pid= -o command=
    echo "status $?"
    ps -A -o pid= -o ppid= -o pgid= -o stat= -o time= -o lstart= -o ucomm=
  fi
  echo "status $?"
}

# Finds the members, and goes on with the awk program $1. $2 is what that printed the round before.
scan() {
  program=$1 before=$2
  shift 2
  { printf '%s\n' "$before"; table; } |
    awk -v linux="$linux" -v self=$$ -v parent="$parent" -v trees="$trees" "$@" "$MEMBERS$program"
}

# Prints the lines that files.awk explains, for these pids.
describe() {
  files= commands=
  for pid; do
    [ "$wanted" = 2 ] || files="$files $pid/fd/"
    [ "$wanted" = 0 ] || files="$files $pid/cwd" commands="$commands $pid/cmdline"
  done
  [ "$wanted" != 2 ] || files="$files [0-9]*/fd/"
  {
    printf '%s\nfiles\n' "$found"
    ls -ln /dev/null $files 2>/dev/null
    [ -z "$commands" ] || grep -saH '' $commands | tr '\000' ' '
  } | awk -v wanted="$wanted" "$FILES"
}

describe_without_proc() {
  list=$(echo "$@" | tr ' ' ,)
  only="-a -p $list"
  [ "$wanted" != 2 ] || only=
  lsof -nP -Fpn $only -iTCP -sTCP:LISTEN |
    awk '/^p/ { pid = substr($0, 2) } /^n/ { sub(/.*:/, ""); print "port", pid, $0 }' || return
  [ "$wanted" != 0 ] && [ -n "$list" ] || return 0
  ps ww -o pid= -o etime= -o command= -p "$list" | awk '{
    n = split($2, part, /[-:]/); printf "age %d %.0f\n", $1, (part[n] + 1 + part[n - 1] * 60 + (n > 2) * 3600) * 1000
    $2 = ""; print "command", substr($0, 1, 500) }'
}

look() {
  wanted=$1
  found=$(scan "$LOOK" "" -v wanted="$wanted") && [ -n "$found" ] || exit 1
  printf '%s\n' "$found"
  set -- ${found%%"$NEWLINE"*}
  shift
  [ $# -gt 0 ] || [ "$wanted" = 2 ] || return 0
  if [ -n "$linux" ]; then describe "$@"; else describe_without_proc "$@"; fi
}

# Sets $now, in ms. Without Linux's clock it adds up the pauses, so the time that a round takes lengthens the grace.
tick() {
  if [ -n "$linux" ]; then
    read -r uptime _ </proc/uptime
    now=$((${uptime%.*} * 1000 + 1${uptime#*.}0 - 1000))
  else
    now=$((now + pause))
  fi
}

act() {
  printf '%s\n' "$state" | while read -r word rest && [ "$word" != memory ]; do
    case $word in
      signal) kill -$rest 2>/dev/null ;;
      tell) printf '%s\n' "$rest" ;;
    esac
  done
}

end() {
  graces=$1 state= halted= now=0 pause=0 failures=0
  # A host that has gone must not cut the stop short, and a stop that fails must leave nothing halted.
  trap '' PIPE
  trap '[ -z "$halted" ] || kill -CONT $halted 2>/dev/null' EXIT
  tick
  began=$now
  while :; do
    if round=$(scan "$SIGNALS" "$state" -v graces="$graces" -v elapsed=$((now - began)) -v pause=$pause) &&
      [ -n "$round" ]; then
      state=$round failures=0
      set -- ${state%%"$NEWLINE"*}
      pause=$1
      shift
      halted=$*
      case $state in *"${NEWLINE}signal "* | *"${NEWLINE}tell "*) act ;; esac
      [ "$pause" != 0 ] || return 0
    else
      # A machine that is out of processes or memory may have some in a moment.
      failures=$((failures + 1)) pause=99
      [ $failures -lt 5 ] || exit 1
    fi
    if [ "$pause" -lt 10 ]; then sleep "0.00$pause"; else sleep "0.0$pause"; fi
    tick
  done
}

mode=$1 parent=$2 trees=$3
if [ "$mode" = guard ]; then
  trap '' HUP INT TERM
  parent=0
  trees=$(awk '{ if (NF > 1) tree[$1] = $0; else delete tree[$1] } END { for (tag in tree) printf "%s;", tree[tag] }')
  [ -z "$trees" ] || end 3000
else
  "$mode" "$4"
fi
