const isLowSurrogate = (text: string, index: number): boolean => (text.charCodeAt(index) & 0xfc00) === 0xdc00;

/** `slice`, with each end moved back where it would split a surrogate pair. */
export function sliceWhole(text: string, start: number, end = text.length): string {
  return text.slice(isLowSurrogate(text, start) ? start - 1 : start, isLowSurrogate(text, end) ? end - 1 : end);
}

/** At most `max` characters: the start and the end of `text`, around a count of what is left out. */
export function clip(text: string, max: number, advice = ""): string {
  if (text.length <= max) return text;
  const notice = (count: number): string => `[… ${count} characters left out${advice} …]`;
  const room = max - notice(text.length).length - 1;
  if (room < 2) return sliceWhole(text, 0, max);
  const head = sliceWhole(text, 0, Math.ceil(room / 2));
  const tail = sliceWhole(text, text.length - Math.floor(room / 2));
  return head + notice(text.length - head.length - tail.length) + tail;
}

/** `clip`, to a size in UTF-8 bytes. */
export function clipBytes(text: string, max: number, advice = ""): string {
  let characters = max;
  for (;;) {
    const clipped = clip(text, characters, advice);
    const size = Buffer.byteLength(clipped);
    if (size <= max) return clipped;
    characters = Math.min(clipped.length - 1, Math.floor((clipped.length * max) / size));
  }
}

/** A caller's text as it appears in a message. */
export function quote(text: string): string {
  return JSON.stringify(clip(text, 200));
}

/** The first `max` items, and a count of the others. */
export function listSome(items: string[], max = 10): string {
  return items.slice(0, max).join(", ") + (items.length > max ? ` and ${items.length - max} more` : "");
}
