# One round of a stop. It reads what the round before printed and the present members, and prints the members, what
# it has to remember, and lines of "signal NAME PID…".
#
# Each process gets SIGTERM once, children first, while their parents are held with SIGSTOP. A parent that ran on
# would pass the signal on a second time, go on to its next command, or exit and so hang up the terminal: each cuts the
# clean-up of a server short. The phases, in order:
#
#   parents    every parent is held until its children are gone
#   wrappers   only wrappers are, as a child may be waiting for the word of its parent. The grace then starts anew.
#   kill       the grace is over, and what has been asked gets SIGKILL
#   final      everything does

BEGIN {
  RUNNERS = "npm|npx|pnpm|yarn|bun|turbo|concurrently|cross-env|tsx|nodemon|uv|make|just|task|watchexec|timeout"
  RUNNERS = "^ (([^ ]*node +)?([^ ]*/)?(" RUNNERS ")([-.][^ ]*)? |[^ ]*node( -[^ ]*)* --(run|watch)[ =])"
  # They end by themselves after what writes to them, which would die of the broken pipe.
  FILTERS = "^(tee|cat|grep|sed|awk|mawk|gawk|ts|jq|cut|tr)$"
}

$1 == "round" { later_round = 1 }
$1 == "asked" { asked[$2] }
$1 == "held" { was_held[$2] }
$1 == "wrapper" { wrapper[$2] = $3 }
$1 == "killed" { killed[$2] }
$1 == "spared" { spared[$2] = $0 }
$1 == "member" {
  print
  p = order[++count] = $3; ppid[p] = $5; term[p] = $6; name[p] = $9
  split($4, part, "@"); id[p] = p "@" part[2]
}

# It has no clean-up of its own, or only passes signals on.
function is_wrapper(p) {
  if (!(id[p] in wrapper)) wrapper[id[p]] = term[p] == "fatal" || details(p, "cmdline") " " ~ RUNNERS
  return wrapper[id[p]]
}

# Our `script` and its shell end after the task, with its last lines to pass on. Neither can bear to be halted.
function gives_terminal(p) {
  return (p in id) && name[p] == "script" && details(p, "cmdline") ~ / -qefc .bin.stty cols /
}

function send(signal, p) { to[signal] = to[signal] " " p }

END {
  # What a process starts after it was asked is a helper of its clean-up, and is left alone until the grace is over.
  for (i = 1; i <= count; i++) {
    p = order[i]
    is_helper = later_round && !(id[p] in was_held) && (ppid[p] in id) && !(ppid[p] in due)
    if (!(id[p] in asked) && !is_helper) due[p]
  }
  for (p in id) if (name[p] !~ FILTERS && term[p] != "ignored") has_writer[ppid[p]]
  for (i = count; i >= 1; i--) {
    p = order[i]
    if ((p in due) && name[p] ~ FILTERS && (ppid[p] in id) && (ppid[p] in has_writer) && phase != "final") { filter[p]; held[p] }
    if (phase != "final" && (gives_terminal(p) || gives_terminal(ppid[p]))) { filter[p]; held[p] }
    if ((p in due) && (p in waits) && phase != "final" && (phase == "parents" || is_wrapper(p))) held[p]
    if (term[p] != "ignored" || (p in held)) waits[ppid[p]]
  }
  for (i = 1; i <= count; i++) {
    p = order[i]
    if (p in held) {
      print "held", id[p]
      if (!(id[p] in was_held) && !(p in filter)) send("STOP", p)
    } else if ((p in due) && phase != "final") {
      if (phase == "wrappers" && (p in waits)) print "released"
      asked[id[p]]; send("TERM", p); send("CONT", p)
    } else if (phase == "kill" || phase == "final") {
      killed[p]; send("KILL", p)
    }
    if (id[p] in asked) print "asked", id[p]
    if (id[p] in wrapper) print "wrapper", id[p], wrapper[id[p]]
  }
  print "round"
  for (p in killed) print "killed", p
  for (p in spared) print spared[p]
  split("STOP KILL TERM CONT", names, " ")
  for (i = 1; i <= 4; i++) if (names[i] in to) print "signal", names[i] to[names[i]]
}
