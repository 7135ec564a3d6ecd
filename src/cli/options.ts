import { InvalidArgumentError, Option } from "commander";
import { messageOf } from "../errors.ts";
import { hostKinds } from "../hosts/choose.ts";
import { optionalPattern } from "../output/pattern.ts";
import { MAX_GRACE_MS } from "../tasks/host.ts";
import { optionalUrl } from "../tasks/http.ts";
import type { Conditions } from "../tasks/wait.ts";

export interface ShellFlags {
  host?: string;
  socket?: string;
  json?: boolean;
}

export interface WaitFlags {
  waitFor?: string;
  failOn?: string;
  waitPort?: number;
  waitUrl?: string;
  timeout?: number;
}

// The longest delay that a timer takes.
export const MAX_SECONDS = 2_000_000;

/** A shell command is ended from outside, so nothing cancels its operations. */
export const { signal } = new AbortController();

export const socketOption = (): Option =>
  new Option("--socket <address>", "Neovim's socket or host:port (default: $NVIM)");

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text.trim())) throw new InvalidArgumentError("It must be a whole number, at least 0.");
  return Number(text);
}

export function port(text: string): number {
  const value = Number(text.trim() || Number.NaN);
  if (!Number.isInteger(value) || value < 0 || value > 65_535)
    throw new InvalidArgumentError("It must be from 1 to 65535, or 0 for any port of the task's.");
  return value;
}

export function seconds(text: string): number {
  const value = Number(/^(\d*\.?\d+)s?$/.exec(text.trim())?.[1]);
  if (!(value <= MAX_SECONDS))
    throw new InvalidArgumentError(`It must be a number of seconds, at most ${MAX_SECONDS}.`);
  return value;
}

export function graceMs(text: string): number {
  const value = wholeNumber(text);
  if (value > MAX_GRACE_MS) throw new InvalidArgumentError(`It must be at most ${MAX_GRACE_MS}.`);
  return value;
}

export function assignment(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("It must have the form NAME=VALUE.");
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}

export function conditions({ waitFor, failOn, waitPort, waitUrl, timeout }: WaitFlags): Conditions {
  return {
    waitFor: optionalPattern(waitFor, "--wait-for"),
    failOn: optionalPattern(failOn, "--fail-on"),
    url: optionalUrl(waitUrl, "--wait-url"),
    port: waitPort,
    timeoutMs: timeout === undefined ? undefined : Math.round(timeout * 1000),
  };
}

export function hostList(text: string): string {
  try {
    hostKinds(text);
    return text;
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}
