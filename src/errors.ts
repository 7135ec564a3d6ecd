export const ERROR_CODES = ["INVALID_ARGUMENT", "NOT_FOUND", "NO_EDITOR", "BUSY", "TIMEOUT", "EXITED"] as const;
export type ErrorCode = (typeof ERROR_CODES)[number];

/** A failure that the caller can act on. Anything else that is thrown is a bug of ours. */
export class UserError extends Error {
  readonly code: ErrorCode;
  readonly details: Record<string, unknown>;

  constructor(message: string, code: ErrorCode = "INVALID_ARGUMENT", details: Record<string, unknown> = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is UserError {
  return error instanceof UserError && error.code === code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function explain(error: unknown): string {
  return error instanceof UserError ? error.message : `Internal error in overseer-mcp: ${messageOf(error)}`;
}
