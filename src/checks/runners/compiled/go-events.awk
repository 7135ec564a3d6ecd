# Reads the events of `go test -json`. It prints what `go test` would have printed in the `style` that was asked for, and
# writes the events to ENVIRON["report"], without the output of what passed.

function show(event) { printf "%s", unescaped(field(event, "Output")) }

# Not by index(): with a long text to find, that of Debian's mawk reads past the other's end, and may crash.
function begins(text, start) { return substr(text, 1, length(start)) == start }

# Ends what has been held back for a test or a package.
function release(key, has_failed,    i) {
  for (i = 1; i <= count_of[key]; i++) {
    if (has_failed) print held[key, i] > report
    if (has_failed && style == "brief") show(held[key, i])
    delete held[key, i]
  }
  delete count_of[key]
}

BEGIN { report = ENVIRON["report"]; printf "" > report }
style == "json" { print }
!/^\{"(Time|ImportPath|Action)":/ { if (style != "json") print; print > report; next }

{ action = field($0, "Action"); package = field($0, "Package"); test = field($0, "Test"); key = package " " test }

# A corpus for fuzzing makes a subtest of each input. Beyond a limit, those that do not fail are only counted.
action == "run" && index(test, "/") && ++subtests > max_subtests { unlisted[key] }
key in unlisted && action != "output" {
  if (action ~ /^(pass|skip)$/) tally[package, action]++
  if (action !~ /^(pass|skip|fail)$/) { held[key, ++count_of[key]] = $0; next }
  delete unlisted[key]
  if (action != "fail") { release(key, 0); next }
}

action == "output" {
  if (style == "verbose") show($0)
  # When a test exits with 0, the package's closing line comes under that test's name.
  if (test != "" && /"Output":"ok / && begins(field($0, "Output"), "ok  \\t" package "\\t")) {
    held[key, ++count_of[key]] = $0
    release(key, 1)
  } else if (!index($0, "\"Output\":\"=== ")) held[key, ++count_of[key]] = $0
  next
}
action == "build-output" && style != "json" { show($0) }
action ~ /^(pass|fail|skip)$/ {
  if (test == "") {
    # These tests never ended.
    for (other in count_of) if (other != key && begins(other, key)) unfinished[other]
    for (other in unfinished) release(other, action == "fail")
    split("", unfinished)
    if ((package, "pass") in tally || (package, "skip") in tally)
      printf "{\"Action\":\"unlisted\",\"Passed\":%d,\"Skipped\":%d}\n", tally[package, "pass"], tally[package, "skip"] > report
    if (action != "fail" && style == "brief") show(held[key, count_of[key]])
  }
  release(key, action == "fail")
}
{ print > report }
test == "" { fflush() }
