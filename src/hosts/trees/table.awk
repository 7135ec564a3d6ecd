# Reads the table of processes, as `table` in tree.sh prints it. Only the lines before that reach the rules after these.
#
# For each process it sets id, ppid, session, name, tags, state, cpu (in hundredths of a second) and term, which says
# what SIGTERM does to it. A zombie counts as gone once its threads are.

function has_term(mask) { return int(mask / 16384) % 2 }

function note(p, start, its_parent, its_session) { id[p] = p "@" start; ppid[p] = its_parent; session[p] = its_session }

# A name may hold anything, even a newline, so the pid is taken from the file's name and the fields from the end.
function read_stat(   p, text) {
  p = substr($0, 1, index($0, "/") - 1); text = substr($0, index($0, ":") + 1)
  sub(/.*\) /, "")
  if (NF < 32 || ($1 ~ /[ZX]/ && $18 < 2)) return
  note(p, $20, $2, $4); state[p] = $1; cpu[p] = $12 + $13 + $14 + $15; tags[p] = tags[p] ":" $23
  term[p] = has_term($31) ? "ignored" : has_term($32) ? "caught" : "fatal"
  text = substr(text, 1, length(text) - length($0) - 2); sub(/^[0-9]+ \(/, "", text); name[p] = text
}

# macOS shows no session, so the group stands for it. Nor does it show handlers: a shell is taken to have none.
function read_ps(   p, i, n, part, seconds) {
  if ($4 ~ /^Z/) return
  p = $1; name[p] = $11; for (i = 12; i <= NF; i++) name[p] = name[p] " " $i
  n = split($5, part, ":"); for (i = 1; i <= n; i++) seconds = seconds * 60 + part[i]
  gsub(/:/, "", $9)
  note(p, $7 $8 $9 $10, $2, $3); state[p] = substr($4, 1, 1); cpu[p] = int(seconds * 100)
  term[p] = name[p] ~ /^(ba|da|z)?sh$/ ? "fatal" : "caught"
}

function read_tags(   p) {
  p = $1; sub(/\/.*/, "", p)
  if (match($0, /[ :]OVERSEER_MCP_TASK=[0-9:]+/)) tags[p] = tags[p] ":" substr($0, RSTART + 19, RLENGTH - 19)
}

$0 == "table" { section = "tags"; next }
# For grep, 2 only means that some file could not be read, as that of a process which has just ended.
section && $1 == "status" { whole_sections += $2 <= (linux ? 2 : 0); section = "processes"; next }
section == "tags" { read_tags(); next }
section { if (linux) read_stat(); else read_ps(); next }

# A table that is empty, or was cut short, would pass for one in which every task has ended.
END { if (whole_sections != 2 || !(self in id)) exit 1 }
