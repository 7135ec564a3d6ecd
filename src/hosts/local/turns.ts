/** Jobs that come while a run has its turn wait, and then share the next run. turns.lua is its twin in Neovim. */
export class Turns<Job> {
  readonly #run: (jobs: Job[]) => Promise<void>;
  readonly #turnMs: number | undefined;
  #waiting: Job[] = [];
  #isTaken = false;
  #runs = 0;

  /**
   * `run` settles its jobs itself, and never fails. With `turnMs`, a run that goes on gives up its turn after that long
   * for each run under way, so that there are never many.
   */
  constructor(run: (jobs: Job[]) => Promise<void>, turnMs?: number) {
    this.#run = run;
    this.#turnMs = turnMs;
  }

  add(job: Job): void {
    this.#waiting.push(job);
    if (!this.#isTaken) void this.#work();
  }

  async #work(): Promise<void> {
    this.#isTaken = true;
    while (this.#waiting.length > 0) {
      await new Promise((resolve) => setImmediate(resolve));
      await this.#turn(this.#waiting.splice(0));
    }
    this.#isTaken = false;
  }

  #turn(jobs: Job[]): Promise<void> {
    return new Promise((passOn) => {
      this.#runs++;
      const timer = this.#turnMs && setTimeout(passOn, this.#turnMs * this.#runs);
      void this.#run(jobs).finally(() => {
        this.#runs--;
        clearTimeout(timer);
        passOn();
      });
    });
  }
}
