# Takes values out of an event, which is one line of flat JSON.

# A string stays escaped.
function field(event, name) {
  if (!match(event, "\"" name "\": ?")) return ""
  event = substr(event, RSTART + RLENGTH)
  if (match(event, /^"([^"\\]|\\.)*/)) return substr(event, 2, RLENGTH - 1)
  match(event, /^[^ ,}]*/)
  return substr(event, 1, RLENGTH)
}

function unescaped(string,    parts, count, i, text, all) {
  count = split(string, parts, /\\\\/)
  for (i = 1; i <= count; i++) {
    text = parts[i]
    gsub(/\\n/, "\n", text); gsub(/\\t/, "\t", text); gsub(/\\r/, "\r", text); gsub(/\\"/, "\"", text)
    gsub(/\\u003c/, "<", text); gsub(/\\u003e/, ">", text); gsub(/\\u0026/, "\\&", text); gsub(/\\u001b/, "\033", text)
    all = all (i > 1 ? "\\" : "") text
  }
  return all
}

