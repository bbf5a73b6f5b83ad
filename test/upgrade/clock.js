// Loaded into an operator with `node --import`. Its clock starts at CLOCK_STARTS_AT, and runs on from there.
const offset = Date.parse(process.env.CLOCK_STARTS_AT ?? '') - Date.now();
const realNow = Date.now;
const now = () => realNow() + offset;

Date.now = now;
globalThis.Date = new Proxy(Date, {
  /** @param {[] | [number]} args */
  construct: (target, args) => (args.length === 0 ? new target(now()) : new target(...args)),
});
