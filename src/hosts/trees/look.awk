# Prints what members.awk has found:
#
#   pids PID…            those of all members
#   member TREE PID ID STATE CPU NAME
#   spared TREE PID NAME
#   name PID NAME        of every process, if `wanted` is 2

END {
  printf "pids"; for (i = 1; i <= count; i++) printf " %s", order[i]; print ""
  for (i = 1; i <= count; i++) print member_line(order[i])
  for (p in left) print left[p]
  if (wanted == 2) for (p in id) print "name", p, name[p]
}
