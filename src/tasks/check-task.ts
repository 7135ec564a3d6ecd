/** The name of the task that runs a check. */
export const checkTitle = (name: string): string => `check ${name}`;
