# Works out which processes of the table belong to each tree. `order` gets them, parents first, and `left` those that
# are spared.
#
# A process belongs to a tree if it is the leader, carries the tag, is known, descends from a member, or is in a
# session that a member founded. An ID is PID@START, so a pid that is used again is never taken for a member. It goes
# on with @SESSION where the session is that of the tree. 0 and 1 are never leaders: the whole machine would be theirs.

BEGIN {
  # Programs that the user goes on to share, once they have left the session of the task. docs/tasks.md lists them.
  SHARED = "^(tmux(:.*)?|screen|zellij|xdg-open|(google.)?chrom(e|ium)([-_ ].*)?|firefox.*|brave.*|msedge.*"
  SHARED = SHARED "|code|ssh-agent|gpg-agent|watchman)$"
}

# What the round before has left, in a stop.
$1 == "member" { earlier[$4] = $2; later_round = 1 }
$1 == "ended" { ended[$2] }

function join(p, t) { tree[p] = t; ours[p] = t }

# A session stays ours while a known member is in it. With `trusted` it also does from one round of a stop to the next,
# unless a stranger has its number by now.
function recall(token, t, trusted,   part, p) {
  split(token, part, "@"); p = part[1]
  if ((p in id) && id[p] == p "@" part[2]) {
    join(p, t)
    if (session[p] == part[3]) ours[part[3]] = t
  }
  if (trusted && part[3] != "" && !(part[3] in id)) ours[part[3]] = t
}

function read_trees(   list, t, field, n, i, p, token) {
  tree_count = split(trees, list, ";")
  for (t = 1; t <= tree_count; t++) {
    n = split(list[t], field, " ")
    if (n < 3 || (t in ended)) continue
    if (field[1] == "-") untagged[t]; else tree_of_tag[field[1]] = t
    p = leader[t] = field[2]
    # Once it has been seen, the leader is known by its id like any other member.
    if (field[3] == 1 && p + 0 > 1 && !later_round) {
      if (!(p in id)) ours[p] = t
      else if (parent == 0 || ppid[p] == parent) join(p, t)
    }
    for (i = 4; i <= n; i++) recall(field[i], t, 0)
  }
  for (token in earlier) recall(token, earlier[token], !linux || (earlier[token] in untagged))
  for (p in id) {
    n = split(tags[p], field, ":")
    for (i = 2; i <= n; i++) if (!(p in tree) && (field[i] in tree_of_tag)) join(p, tree_of_tag[field[i]])
  }
}

function grow(   p, grew) {
  do {
    grew = 0
    for (p in id) {
      if (p in tree) continue
      if (ppid[p] in tree) { join(p, tree[ppid[p]]); grew = 1 }
      else if (session[p] in ours) { join(p, ours[session[p]]); grew = 1 }
    }
  } while (grew)
}

# A browser that a test drives has a session of its own too, and nobody shares it.
function is_shared(p) {
  if (tolower(name[p]) !~ SHARED || session[p] == leader[tree[p]]) return 0
  if (details(p, "cmdline") ~ / --?(headless|remote-debugging-pipe|juggler-pipe|marionette)/) return 0
  return details(p, "environ") !~ / MOZ_HEADLESS=/
}

# What the user started in a spared multiplexer names that in its environment, even when it has left its parent.
function is_inside_spared(p,   text, q) {
  text = details(p, "environ")
  for (q in shared) if (text ~ ("TMUX=[^ ]*," q ",|STY=" q "[.]")) return 1
  return 0
}

function spare(   p, any, grew) {
  for (p in tree) if (is_shared(p)) { shared[p]; spared[p]; any = 1 }
  if (!any) return
  for (p in tree) if (!(ppid[p] in tree) && is_inside_spared(p)) spared[p]
  do {
    grew = 0
    for (p in tree) if (!(p in spared) && (ppid[p] in spared || session[p] in spared)) { spared[p]; grew = 1 }
  } while (grew)
}

function member_line(p) {
  return "member " tree[p] " " p " " id[p] (session[p] in ours ? "@" session[p] : "") " " state[p] " " cpu[p] " " name[p]
}

END {
  read_trees(); grow(); spare()
  for (first in tree) {
    for (p = first; (p in tree) && !(p in listed); p = ppid[p]) { listed[p]; lineage[++depth] = p }
    while (depth > 0) {
      p = lineage[depth--]
      if (!(p in spared)) { order[++count] = p; member[p] }
      else if ((p in shared) && !(ppid[p] in spared)) left[p] = "spared " tree[p] " " p " " name[p]
    }
  }
}
