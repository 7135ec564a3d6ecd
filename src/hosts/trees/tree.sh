# Finds and ends the processes of tasks. Each host runs it on its own machine, where its pids mean something.
#
#   end PARENT ROOTS TAGS            end them, and print the pids that survive
#   listens PARENT ROOTS TAGS PORT   succeed if one of them listens on the TCP port
#   guard PREFIX                     read lines of ROOTS; when input closes, end those and all tagged PREFIX…
#
# A process belongs to a task if it is a root (a child of PARENT that has not been waited for), has the task's tag
# in its environment, descends from a member, or is in a session or group that a member founded. Members are
# remembered by pid and start time, so a pid that is used again is never signalled. 0 and 1 are never roots: the whole
# machine would belong to them.

PATH=/usr/bin:/bin:$PATH
export LC_ALL=C
set -f

# Prints "tagged PID" and "proc PID PPID GROUP START" lines. A zombie counts as gone once its threads are.
table() {
  set +f
  if [ -r /proc/self/stat ]; then
    [ -z "$needles" ] || grep -lsF "$needles" /proc/[0-9]*/environ | awk -F/ '{ print "tagged", $3 }'
    cat /proc/[0-9]*/stat 2>/dev/null |
      awk '/^[0-9]+ \(/ { pid = $1; sub(/.*\) /, ""); if ($1 !~ /[ZX]/ || $18 > 1) print "proc", pid, $2, $4, $20 }'
  else
    [ -z "$needles" ] || ps axeww -o pid= -o command= | awk -v tags="$tags" '
      BEGIN { n = split(tags, tag) }
      { for (i = 1; i <= n; i++) if (index($0, " OVERSEER_MCP_TASK=" tag[i])) print "tagged", $1 }'
    ps -A -o pid= -o ppid= -o pgid= -o stat= -o lstart= | awk '$4 !~ /^Z/ { print "proc", $1, $2, $3, $5 $6 $7 $8 $9 }'
  fi
}

# Sets $pids, $known and $groups. $fresh has those not yet asked to end, except helpers of a member that is ending.
# Parents come first: a script that saw its child die would go on to its next command.
scan() {
  eval "$(table | awk -v parent="$parent" -v roots="$roots" -v known="$known" -v groups="$groups" '
    function set(list, into,   n, i, item) { n = split(list, item); for (i = 1; i <= n; i++) into[item[i]] }
    $1 == "tagged" { tagged[$2] }
    $1 == "proc" { ppid[$2] = $3; group[$2] = $4; id[$2] = $2 "@" $5 }
    END {
      set(roots, root); set(known, old); set(groups, ours)
      for (p in root) if (p + 0 > 1 && (!(p in ppid) || parent == 0 || ppid[p] == parent)) ours[p]
      do {
        grew = 0
        for (p in id) if (!(p in member) && (p in ours || p in tagged || id[p] in old || ppid[p] in member || group[p] in ours)) {
          member[p]; ours[p]; grew = 1
        }
      } while (grew)
      for (first in member) {
        for (p = first; p in member && !(p in listed); p = ppid[p]) { listed[p]; lineage[++depth] = p }
        while (depth > 0) {
          p = lineage[depth--]
          pids = pids " " p; ids = ids " " id[p]
          if (group[p] in ours) live = live " " group[p]
          if (known == "" || (!(id[p] in old) && !(ppid[p] in member))) fresh = fresh " " p
        }
      }
      printf "pids=\"%s\" known=\"%s\" groups=\"%s\" fresh=\"%s\"", pids, ids, live, fresh
    }')"
  roots=
}

end() {
  for pause in 0.005 0.01 0.02 0.04 0.06 0.08 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.2 0.2 0.2 0.2 0.2 0.2 0.2 0.3 0.3; do
    scan
    [ -n "$pids" ] || return 0
    [ -z "$fresh" ] || { kill -TERM $fresh; kill -CONT $fresh; } 2>/dev/null
    sleep $pause
  done
  for pause in 0.01 0.02 0.05 0.1 0.2 0.3 0.5 0.8; do
    scan
    [ -n "$pids" ] || return 0
    kill -KILL $pids 2>/dev/null
    sleep $pause
  done
  scan
  echo $pids
}

listens() {
  scan
  [ -n "$pids" ] || return 1
  if [ -r /proc/net/tcp ]; then
    sockets=$(cat /proc/net/tcp /proc/net/tcp6 2>/dev/null |
      awk -v port="$(printf ':%04X$' "$1")" '$4 == "0A" && $2 ~ port { print "socket:[" $10 "]" }')
    [ -n "$sockets" ] && for pid in $pids; do ls -l "/proc/$pid/fd"; done 2>/dev/null | grep -qF "$sockets"
  else
    [ -n "$(PATH=$PATH:/usr/sbin lsof -t -a -p "$(echo $pids | tr ' ' ,)" -iTCP:"$1" -sTCP:LISTEN)" ]
  fi
}

mode=$1 parent=$2 roots=$3 tags=$4 known= groups=
if [ "$mode" = guard ]; then
  trap '' HUP INT TERM
  mode=end parent=0 roots= tags=$2
  while read -r line; do roots=$line; done
fi
needles=$(for tag in $tags; do echo "OVERSEER_MCP_TASK=$tag"; done)
"$mode" "$5"
