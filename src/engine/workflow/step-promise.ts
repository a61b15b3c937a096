type Handler = ((value: never) => unknown) | null | undefined;

/** `Promise.race` gives all its contenders the same two handlers. Once either has been called, the race is over. */
const calledHandlers = new WeakSet<object>();

/** Whether the runtime made this function to settle a promise. A user's own handler may be shared for other reasons. */
const settlesPromise = (handler: Handler) => handler?.name === "" && String(handler).endsWith("{ [native code] }");

function noting<H extends Handler>(handler: H): H {
  if (!handler || !settlesPromise(handler)) return handler;
  return ((value: never) => {
    calledHandlers.add(handler);
    return handler(value);
  }) as H;
}

/** What `flow`'s methods give: a promise that can tell when it has lost every race that it was in. */
export class StepPromise<T> extends Promise<T> {
  readonly #onUse: () => void;
  readonly #thens: { handlers: Handler[]; derived: StepPromise<unknown> }[] = [];
  /** How often it has been awaited, or given to `Promise.race` or the like. */
  #awaits = 0;
  #isInThen = false;

  static {
    // `await` and `Promise.race` both read `constructor`. Only if it is `Promise` do they take this promise unwrapped,
    // and only then does `then` see the race's own handlers.
    Object.defineProperty(StepPromise.prototype, "constructor", {
      get(this: StepPromise<unknown>) {
        if (#awaits in this && !this.#isInThen) {
          this.#awaits++;
          this.#onUse();
        }
        return Promise;
      },
    });
  }

  /** `onUse` is called when code starts to wait for this promise, or for one that `then` made from it. */
  constructor(source: Promise<T>, onUse = () => {}) {
    super((resolve, reject) => source.then(resolve, reject));
    this.#onUse = onUse;
  }

  #nativeThen: Promise<T>["then"] = (onValue, onError) => {
    this.#isInThen = true;
    const next = super.then(onValue, onError);
    this.#isInThen = false;
    return next;
  };

  // biome-ignore lint/suspicious/noThenProperty: this is a promise
  override then<A = T, B = never>(
    onValue?: ((value: T) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    const derived = new StepPromise(this.#nativeThen(noting(onValue), noting(onError)), this.#onUse);
    this.#thens.push({ handlers: [onValue, onError], derived });
    this.#onUse();
    return derived;
  }

  /** A step that the code does not await may fail, and that must not end the process. */
  ignoreUnhandledRejection(): this {
    this.#nativeThen(undefined, () => {});
    return this;
  }

  /** Whether only `async` functions await it or return it. Nothing shows whether such a function is in a race. */
  isOnlyInFunctions(): boolean {
    if (!this.#thens.length) return this.#awaits > 0;
    // A race reads `constructor` before it calls `then`. A function that returns this promise only calls `then`.
    if (this.#awaits > 0) return false;
    return this.#thens.every(({ handlers, derived }) => handlers.some(settlesPromise) || derived.isOnlyInFunctions());
  }

  /** Whether its value would reach nobody, because all that waited for it were races that are over. */
  isAbandoned(): boolean {
    const others = this.#thens.filter(({ handlers }) => !handlers.some((each) => each && calledHandlers.has(each)));
    const lostRaces = this.#thens.length - others.length;
    return this.#thens.length > 0 && lostRaces === this.#awaits && others.every(({ derived }) => derived.isAbandoned());
  }
}
