# The "cmdline" or the "environ" of a process, as words. It starts a program, so it is asked of few.
function details(pid, part,   command, line, text) {
  if (linux) command = "cat /proc/" pid "/" part " 2>/dev/null | tr \"\\000\" \" \""
  else command = "ps " (part == "environ" ? "eww" : "ww") " -o command= -p " pid
  while ((command | getline line) > 0) text = text " " line
  close(command)
  return text
}
