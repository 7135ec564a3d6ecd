# One round of a stop, for all its trees at once. After a line with the next pause in ms (0 when all is over) and the
# pids that are held, it prints "signal NAME PID…", "tell LINE" for the host, and what the next round has to know.
#
# Each process gets SIGTERM once, children first, while their parents are held with SIGSTOP. A parent that ran on
# would pass the signal on a second time, go on to its next command, or exit and so hang up the terminal: each cuts the
# clean-up of a server short. The phases of a tree, in order:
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

$1 == "asked" { asked[$2] }
$1 == "held" { was_held[$2] }
$1 == "wrapper" { wrapper[$2] = $3 }
$1 == "released" { released[$2] }
$1 == "final" { was_final[$2] }
$1 == "killed" || $1 == "spared" { outcome[$2, $1, $3] = $0 }

# It has no clean-up of its own, or only passes signals on.
function is_wrapper(p) {
  if (!(id[p] in wrapper)) wrapper[id[p]] = term[p] == "fatal" || details(p, "cmdline") " " ~ RUNNERS
  return wrapper[id[p]]
}

# Our `script` and its shell end after the task, with its last lines to pass on. Neither can bear to be halted.
function gives_terminal(p) {
  return (p in member) && name[p] == "script" && details(p, "cmdline") ~ / -qefc .bin.stty cols /
}

# A fork of the host that has yet to become the command. Neovim would take a SIGTERM to that for its own, and quit.
function is_unborn(p) {
  return ppid[p] == parent && name[p] == name[parent] && details(p, "cmdline") == details(parent, "cmdline")
}

function send(signal, p) { to[signal] = to[signal] " " p }

function remember(line) { memory[++remembered] = line }

# The last of `graces` also stands for the trees after it.
function set_phases(   list, n, t, grace, hold) {
  n = split(graces, list, " ")
  for (t = 1; t <= tree_count; t++) {
    grace = list[t < n ? t : n]; hold = grace < 3000 ? int(grace / 3) : 1000
    if (t in released) grace += hold
    phase[t] = elapsed >= grace + 1000 ? "final" : elapsed >= grace + 0 ? "kill" : elapsed >= hold ? "wrappers" : "parents"
    if ((t in was_final) && elapsed >= grace + 2000) given_up[t]
  }
}

function choose_held(   i, p, is_helper, now) {
  # What a process starts after it was asked is a helper of its clean-up, and is left alone until the grace is over.
  for (i = 1; i <= count; i++) {
    p = order[i]
    is_helper = later_round && !(id[p] in was_held) && (ppid[p] in member) && !(ppid[p] in due)
    if (!(id[p] in asked) && !is_helper) due[p]
  }
  for (p in member) if (name[p] !~ FILTERS && term[p] != "ignored") has_writer[ppid[p]]
  for (i = count; i >= 1; i--) {
    p = order[i]; now = phase[tree[p]]
    if (now == "final") continue
    if ((p in due) && name[p] ~ FILTERS && (ppid[p] in member) && (ppid[p] in has_writer)) { filter[p]; held[p] }
    if (gives_terminal(p) || gives_terminal(ppid[p])) { filter[p]; held[p] }
    if ((p in due) && (p in waits) && (now == "parents" || is_wrapper(p))) held[p]
    if (term[p] != "ignored" || (p in held)) waits[ppid[p]]
  }
}

function treat(p, t) {
  if (p in held) {
    remember("held " id[p])
    if (!(p in filter)) halted = halted " " p
    if (!(id[p] in was_held) && !(p in filter)) send("STOP", p)
  } else if ((p in due) && phase[t] != "final" && !is_unborn(p)) {
    if (phase[t] == "wrappers" && (p in waits)) released[t]
    asked[id[p]]; send("TERM", p); send("CONT", p)
  } else if (phase[t] == "kill" || phase[t] == "final") {
    outcome[t, "killed", p] = "killed " t " " p; send("KILL", p)
  }
  if (t in given_up) { outcome[t, "member", p] = member_line(p); return }
  open[t]; remember(member_line(p))
  if (id[p] in asked) remember("asked " id[p])
  if (id[p] in wrapper) remember("wrapper " id[p] " " wrapper[id[p]])
}

function next_pause(   t, signal, any) {
  # What is asked to end only after the grace gets a moment of its own.
  for (t in open) { if (phase[t] == "kill") return 99; any = 1 }
  if (!any) return 0
  for (signal in to) return 3
  return pause < 48 ? pause * 2 + 3 : 99
}

END {
  set_phases(); choose_held()
  for (i = 1; i <= count; i++) treat(order[i], tree[order[i]])
  for (p in left) outcome[tree[p], "spared", p] = left[p]

  print next_pause() halted
  split("STOP KILL TERM CONT", names, " ")
  for (i = 1; i <= 4; i++) if (names[i] in to) print "signal", names[i] to[names[i]]
  for (key in outcome) {
    split(key, of, SUBSEP)
    if (of[1] in open) remember(outcome[key]); else print "tell", outcome[key]
  }
  for (t = 1; t <= tree_count; t++) {
    if (!(t in open) && !(t in ended)) print "tell ended", t
    if (!(t in open)) remember("ended " t)
    if (t in released) remember("released " t)
    if (phase[t] == "final") remember("final " t)
  }
  print "memory"
  for (i = 1; i <= remembered; i++) print memory[i]
}
