# Reads what a test binary has printed with --format=json. It prints what the binary would have printed in the `style` that
# was asked for, and writes the events to ENVIRON["report"], followed by the last of the other lines.

BEGIN { report = ENVIRON["report"]; printf "" > report; KEPT = 2000 }
style == "json" { print }

# With --nocapture, an event may follow a test's own words on a line.
{ from = style == "own" ? 0 : match($0, /\{ "type": "(test|suite|report)", /) }
from != 1 {
  words = from ? substr($0, 1, from - 1) : $0
  if (style != "json") print words
  others[++other_count % KEPT] = substr(words, 1, 1000)
  if (!from) next
}
{ $0 = substr($0, from); print > report }
style == "json" { next }

{ type = field($0, "type"); event = field($0, "event"); name = unescaped(field($0, "name")) }
type == "suite" && event == "started" {
  count = field($0, "test_count")
  print "\nrunning " count (count == 1 ? " test" : " tests")
}
type == "test" && event ~ /^(ok|failed|ignored)$/ {
  if (style == "pretty") print "test " name " ... " (event == "failed" ? "FAILED" : event)
  said = unescaped(field($0, "stdout"))
  if (event == "failed" && field($0, "message") != "") said = said "note: " unescaped(field($0, "message")) "\n"
  if (said != "" || event == "failed") blocks[++block_count] = "---- " name " stdout ----\n" said
  if (event == "failed") failed[++failed_count] = name
}
type == "suite" && event != "started" {
  if (block_count) print (failed_count ? "\nfailures:\n" : "\nsuccesses:\n")
  for (i = 1; i <= block_count; i++) print blocks[i]
  if (failed_count) print "\nfailures:"
  for (i = 1; i <= failed_count; i++) print "    " failed[i]
  printf "\ntest result: %s. %d passed; %d failed; %d ignored; %d measured; %d filtered out; finished in %.2fs\n\n",
    (event == "ok" ? "ok" : "FAILED"), field($0, "passed"), field($0, "failed"), field($0, "ignored"),
    field($0, "measured"), field($0, "filtered_out"), field($0, "exec_time")
  block_count = failed_count = 0
}

END { for (i = (other_count > KEPT ? other_count - KEPT : 0) + 1; i <= other_count; i++) print ">" others[i % KEPT] > report }
