import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";

export function missingProgram(program: string): UserError {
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
    ? "Check the path, which counts from cwd, and its permissions."
    : "Check the name and PATH; a project's own tool may need npx.";
  return new UserError(`Program ${quote(program)} was not found, or is not executable. ${advice}`);
}

export function missingDirectory(path: string): UserError {
  return new UserError(`Directory ${quote(path)} does not exist, or is not a directory. Check cwd.`);
}
