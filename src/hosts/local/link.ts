/** What is to be started, with its tag. */
export interface Spawn {
  cmd: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface Exit {
  exitCode: number;
  signal?: string;
}

export interface LinkEvents {
  output(bytes: Buffer): void;
  /** Some of its output may still be on the way. */
  exit(exit: Exit): void;
}

/** A process that has been started, and the pipe or terminal that leads to it. */
export interface Link {
  readonly pid: number;
  readonly isTerminal: boolean;
  /** Resolves when all output has been read. */
  readonly drained: Promise<void>;
  /** Bytes of input that it is not known to have taken. */
  readonly unread: number;
  write(bytes: Buffer): void;
  /** Holds the output back, as a full pipe would. Not every link can. */
  hold?(held: boolean): void;
  /** Only a pipe's input can be closed. */
  closeInput?(): void;
  close(): void;
}

export const TERMINAL_SIZE = { columns: 120, rows: 40 };
