export interface Words {
  positional: string[];
  /** Each option, with its value if it has one. */
  options: [name: string, value?: string][];
}

/** Sorts a program's arguments. `takesValue` are the options whose value is the next word. */
export function sortWords(args: string[], takesValue: RegExp): Words {
  const words: Words = { positional: [], options: [] };
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? "";
    const [, name, value] = /^(-[^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
    if (name === undefined) words.positional.push(arg);
    else words.options.push([name, value ?? (takesValue.test(name) ? args[++index] : undefined)]);
  }
  return words;
}

/** The values of the options with such a name. One without a value gives "". */
export function valuesOf({ options }: Words, name: RegExp): string[] {
  return options.filter(([option]) => name.test(option)).map(([, value = ""]) => value);
}
