# Reads the members, and then what `describe` in tree.sh has found of them in Linux's /proc. It prints
#
#   port PID PORT        for each TCP port on which a process listens
#   command PID WORDS    these three unless `wanted` is 0
#   cwd PID PATH
#   age PID MS

function decimal(hex,   i, n) {
  for (i = 1; i <= length(hex); i++) n = n * 16 + index("0123456789ABCDEF", substr(hex, i, 1)) - 1
  return n
}

# The kernel takes longer over a table of TCP than over all the rest of a look, so none is read without need.
function read_sockets(file, column,   key) {
  while (unknown > 0 && (getline < file) > 0) {
    key = "socket:[" $column "]"
    if (!(key in is_known) || is_known[key]) continue
    is_known[key] = 1; unknown--
    if (file ~ /tcp/ && $4 == "0A") { sub(/.*:/, "", $2); port[key] = decimal($2) }
  }
}

$0 == "files" { in_files = 1; next }
!in_files { if ($1 == "member") { split($4, part, "@"); start[$3] = part[2] }; next }
/^[0-9]+\/cmdline:/ { sub(/\/cmdline:/, " "); print "command", substr($0, 1, 500); next }
match($0, / [0-9]+\/cwd -> /) { print "cwd", substr($0, RSTART + 1) + 0, substr($0, RSTART + RLENGTH); next }
/^[0-9]+\/fd\/:$/ { split($0, path, "/") }
$NF == "/dev/null" { has_listed = 1 }
$NF ~ /^socket:/ {
  socket[++count] = $NF; owner[count] = path[1]
  if (!($NF in is_known)) { is_known[$NF] = 0; unknown++ }
}

END {
  if (!has_listed) exit 1
  read_sockets("/proc/net/unix", 7); read_sockets("/proc/net/tcp", 10); read_sockets("/proc/net/tcp6", 10)
  for (i = 1; i <= count; i++) if (socket[i] in port) print "port", owner[i], port[socket[i]]
  if (wanted && (getline < "/proc/uptime") > 0) for (p in start) printf "age %d %.0f\n", p, ($1 * 100 - start[p] + 1) * 10
}
