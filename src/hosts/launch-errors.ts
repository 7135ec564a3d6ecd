import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";

/** `whose` names the PATH that was searched. */
export function missingProgram(program: string, whose: string): UserError {
  if (/\s/.test(program.trim())) {
    const words = JSON.stringify(
      program
        .trim()
        .split(/\s+/)
        .slice(0, 20)
        .map((word) => word.slice(0, 100)),
    );
    const shell = `["sh","-c",${quote(program)}]`;
    const advice = /[|&;<>$`"'*=]/.test(program) ? `use a shell: ${shell}` : `split it into arguments: ${words}`;
    return new UserError(`Program ${quote(program)} was not found. No shell reads the command, so ${advice}.`);
  }
  const advice = program.includes("/")
    ? "Check the path, which counts from where it runs, and its permissions."
    : `The search went through ${whose}. Check the name, or install it. A tool in node_modules needs npx.`;
  return new UserError(`Program ${quote(program)} was not found, or is not executable. ${advice}`);
}

export function badInterpreter(script: string, firstLine: string): UserError {
  const cause = firstLine.endsWith("\r")
    ? "its #! line ends in CRLF (Windows line endings). Convert the file to LF"
    : `the interpreter on its #! line, ${quote(firstLine)}, does not exist. Install it, or correct the line`;
  return new UserError(`${quote(script)} cannot be started: ${cause}.`);
}
