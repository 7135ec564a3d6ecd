# Finds and ends the processes of tasks. Each host runs it on its own machine, where its pids mean something.
# script.ts puts the two awk programs in front of it, as $MEMBERS and $SIGNALS, and report.ts reads what it prints.
#
#   look PARENT TREES DETAILS    print the members of each tree and the TCP ports on which they listen; more with 1
#   end PARENT TREES GRACE_MS    end them, and print those that were killed, were spared or survive
#   holder PARENT TREES PORT     print a process that listens on the port, and the members of each tree
#   guard                        read trees, one a line (a bare tag forgets one); when input closes, end them
#
# TREES has trees between semicolons, each as TAG LEADER LIVE KNOWN…, with "-" for what it lacks. LIVE is 1 while the
# leader is a child of PARENT that has not been waited for. KNOWN are the ids of members that an earlier look printed.

PATH=/usr/bin:/bin:$PATH:/usr/sbin
export LC_ALL=C
NEWLINE='
'
linux=
[ -r /proc/self/stat ] && linux=1

# Prints "tag PID TAGS" and "proc PID START PPID SESSION TERM STATE CPU NAME". TERM says what SIGTERM does to it, and
# CPU is in hundredths of a second. A zombie counts as gone once its threads are.
table() {
  if [ -n "$linux" ]; then
    # grep reads many small files faster than cat, which maps a new buffer for each.
    { grep -saoHE 'OVERSEER_MCP_TASK=[0-9:]+' /proc/[0-9]*/environ; grep -sah '' /proc/[0-9]*/stat; } 2>/dev/null | awk '
      function has_term(mask) { return int(mask / 16384) % 2 }
      /^\/proc\/[0-9]+\/environ:/ { n = split($0, part, /[\/=]/); print "tag", part[3], part[n] }
      /^[0-9]+ \(/ {
        pid = $1; name = $0
        sub(/^[0-9]+ \(/, "", name); sub(/\) [^)]*$/, "", name); sub(/.*\) /, "")
        if (NF < 32 || ($1 ~ /[ZX]/ && $18 < 2)) next
        term = has_term($31) ? "ignored" : has_term($32) ? "caught" : "fatal"
        print "tag", pid, $23
        print "proc", pid, $20, $2, $4, term, $1, $12 + $13 + $14 + $15, name
      }'
  else
    ps axeww -o pid= -o command= | awk 'match($0, / OVERSEER_MCP_TASK=[0-9:]+/) {
      print "tag", $1, substr($0, RSTART + 19, RLENGTH - 19) }'
    # macOS shows no session, so the group stands for it. Nor does it show handlers: a shell is taken to have none.
    ps -A -o pid= -o ppid= -o pgid= -o stat= -o time= -o lstart= -o ucomm= | awk '$4 !~ /^Z/ {
      name = $11; for (i = 12; i <= NF; i++) name = name " " $i
      seconds = 0; n = split($5, part, ":"); for (i = 1; i <= n; i++) seconds = seconds * 60 + part[i]
      gsub(/:/, "", $9)
      term = name ~ /^(ba|da|z)?sh$/ ? "fatal" : "caught"
      print "proc", $1, $7 $8 $9 $10, $2, $3, term, substr($4, 1, 1), int(seconds * 100), name }'
  fi
}

# $1 is what the round before printed.
members() {
  { printf '%s\n' "$1"; table; } | awk -v linux="$linux" -v parent="$parent" -v trees="$trees" "$MEMBERS"
}

# Prints "port PID PORT" for each TCP port on which one of the pids listens.
listeners() {
  [ $# -gt 0 ] || return 0
  if [ -n "$linux" ]; then
    folders=
    for pid; do folders="$folders /proc/$pid/fd/"; done
    ls -ln /dev/null $folders 2>/dev/null | awk '
      function decimal(hex,   i, n) {
        for (i = 1; i <= length(hex); i++) n = n * 16 + index("0123456789ABCDEF", substr(hex, i, 1)) - 1
        return n
      }
      function read_ports(file) {
        while ((getline < file) > 0) if ($4 == "0A") { sub(/.*:/, "", $2); port["socket:[" $10 "]"] = decimal($2) }
      }
      /^\/proc\// { split($0, path, "/") }
      $NF ~ /^socket:/ { socket[++count] = $NF; owner[count] = path[3] }
      END {
        # Reading these takes longer than all the rest of a look.
        if (count) { read_ports("/proc/net/tcp"); read_ports("/proc/net/tcp6") }
        for (i = 1; i <= count; i++) if (socket[i] in port) print "port", owner[i], port[socket[i]]
      }'
  else
    lsof -nP -Fpn -a -p "$(echo "$@" | tr ' ' ,)" -iTCP -sTCP:LISTEN |
      awk '/^p/ { pid = substr($0, 2) } /^n/ { sub(/.*:/, ""); print "port", pid, $0 }'
  fi
}

# Prints "command PID WORDS", "cwd PID PATH" and "age PID MS".
details() {
  if [ -n "$linux" ]; then
    cd /proc
    { grep -aH '' $(printf '%s/cmdline ' "$@") | tr '\000' ' '; ls -lnd $(printf '%s/cwd ' "$@"); cat uptime $(printf '%s/stat ' "$@"); } 2>/dev/null | awk '
      sub(/\/cmdline:/, " ") { print "command", substr($0, 1, 500); next }
      match($0, / [0-9]+\/cwd -> /) { print "cwd", substr($0, RSTART + 1) + 0, substr($0, RSTART + RLENGTH); next }
      NF == 2 { uptime = $1; next }
      { pid = $1; sub(/.*\) /, ""); printf "age %d %.0f\n", pid, (uptime * 100 - $20 + 1) * 10 }'
  else
    ps ww -o pid= -o etime= -o command= -p "$(echo "$@" | tr ' ' ,)" | awk '{
      n = split($2, part, /[-:]/); printf "age %d %.0f\n", $1, (part[n] + 1 + part[n - 1] * 60 + (n > 2) * 3600) * 1000
      $2 = ""; print "command", substr($0, 1, 500) }'
  fi
}

look() {
  found=$(members "")
  printf '%s\n' "$found"
  case $found in *"${NEWLINE}pids "*) pids=${found##*pids} ;; *) return 0 ;; esac
  listeners $pids
  [ "$1" != 1 ] || details $pids
}

holder() {
  members ""
  all=$(table)
  { listeners $(printf '%s\n' "$all" | awk '$1 == "proc" { print $2 }'); printf '%s\n' "$all"; } | awk -v port="$1" '
    $1 == "port" && $3 == port { holds[$2] }
    $1 == "proc" && $2 in holds { pid = $2; for (i = 1; i <= 8; i++) $i = ""; print "holder", pid, $0; exit }'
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

send_signals() {
  printf '%s\n' "$1" | while read -r word name pids; do
    [ "$word" != signal ] || kill -"$name" $pids 2>/dev/null
  done
}

end() {
  grace=$1 hold=$(($1 < 3000 ? $1 / 3 : 1000)) state= now=0 pause=0
  tick
  began=$now
  while :; do
    elapsed=$((now - began))
    if [ $elapsed -ge $((grace + 1000)) ]; then phase=final
    elif [ $elapsed -ge "$grace" ]; then phase=kill
    elif [ $elapsed -ge $hold ]; then phase=wrappers
    else phase=parents
    fi
    state=$(members "$state" | awk -v linux="$linux" -v phase=$phase "$SIGNALS")
    case $state in *"${NEWLINE}released"*) grace=$(($1 + hold)) ;; esac
    case $state in *"${NEWLINE}signal "*) pause=0; send_signals "$state" ;; esac
    case $state in "member "*) ;; *) break ;; esac
    [ $elapsed -lt $((grace + 2000)) ] || break
    pause=$((pause < 48 ? pause * 2 + 3 : 99))
    # What is asked to end only after the grace gets a moment of its own.
    [ $phase != kill ] || pause=99
    sleep "0.$(printf %03d $pause)"
    tick
  done
  printf '%s\n' "$state"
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
