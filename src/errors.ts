export const ERROR_CODES = ["INVALID_ARGUMENT", "NOT_FOUND", "NO_EDITOR", "BUSY", "TIMEOUT", "EXITED"] as const;
export type ErrorCode = (typeof ERROR_CODES)[number];

/** A failure that the caller can act on. Anything else that is thrown is a bug of ours. */
export class UserError extends Error {
  readonly code: ErrorCode;

  constructor(message: string, code: ErrorCode = "INVALID_ARGUMENT") {
    super(message);
    this.code = code;
  }
}

/** The editor is there, and does not answer. */
export class EditorBusy extends UserError {
  /** It waits for a key, and is not merely slow. */
  readonly prompting: boolean;

  constructor(message: string, prompting: boolean) {
    super(message, "BUSY");
    this.prompting = prompting;
  }
}

/** The editor answers, and one of its parts is missing or too old. */
export class EditorUnfit extends UserError {
  readonly part: string;

  constructor(message: string, part: string) {
    super(message, "NO_EDITOR");
    this.part = part;
  }
}

/** A supervisor or an editor holds another version of this program. Only its user can end that. */
export class OtherVersion extends UserError {
  constructor(message: string) {
    super(message, "NO_EDITOR");
  }
}

/** A wait for a build that has failed. Its reply is JSON, with these details. */
export class BuildError extends UserError {
  readonly details: Record<string, unknown>;

  constructor(message: string, code: ErrorCode, details: Record<string, unknown>) {
    super(message, code);
    this.details = details;
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is UserError {
  return error instanceof UserError && error.code === code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export const isOutOfRoom = (error: unknown): boolean =>
  error instanceof Error && "code" in error && (error.code === "ENOSPC" || error.code === "EDQUOT");

export function explain(error: unknown): string {
  if (error instanceof Error && "syscall" in error && error.syscall === "uv_cwd")
    return "The current directory has been deleted. Change to another. If its whole checkout is gone, the supervisor has ended the shared tasks by itself.";
  if (isOutOfRoom(error)) return `A disk is full (${messageOf(error)}). \`overseer-mcp doctor\` says which.`;
  return error instanceof UserError ? error.message : `Internal error in overseer-mcp: ${messageOf(error)}`;
}

/** For a detail that a reply can do without, where the editor stands at a prompt. */
export function unlessBusy<T>(answer: Promise<T>): Promise<T | undefined> {
  return answer.catch((error: unknown) => (error instanceof EditorBusy ? undefined : Promise.reject(error)));
}
