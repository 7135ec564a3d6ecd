/**
 * What programs ask a terminal as they start, without the leading ESC, and the answer of every host. `#` stands for
 * any number. An empty answer is that of a terminal which lacks the feature.
 */
export const ANSWERS: Record<string, string> = {
  // What kind of terminal it is, and which version.
  "[c": "\x1b[?1;2c",
  "[0c": "\x1b[?1;2c",
  "[>c": "\x1b[>0;276;0c",
  "[>0c": "\x1b[>0;276;0c",
  "[>q": "\x1bP>|overseer-mcp\x1b\\",
  "[>0q": "\x1bP>|overseer-mcp\x1b\\",
  // Whether it works, where its cursor is, and its size.
  "[5n": "\x1b[0n",
  "[6n": "\x1b[{row};{column}R",
  "[?6n": "\x1b[?{row};{column}R",
  "[18t": "\x1b[8;{rows};{columns}t",
  // Whether it knows a mode, or kitty's keyboard protocol.
  "[?#$p": "\x1b[?{number};0$y",
  "[?u": "",
  // The colours of its text and of its background.
  "]10;?": "\x1b]10;rgb:ffff/ffff/ffff{end}",
  "]11;?": "\x1b]11;rgb:0000/0000/0000{end}",
};
