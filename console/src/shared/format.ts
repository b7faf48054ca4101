/** A formatter takes milliseconds to make, which the first view need not wait for. */
function lazy<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

const whole = lazy(() => new Intl.NumberFormat("en"));
const short = lazy(
  () => new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }),
);
const relative = lazy(() => new Intl.RelativeTimeFormat("en", { style: "short" }));
const moment = lazy(
  () => new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" }),
);
const clock = lazy(
  () => new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" }),
);

export const count = (number: number): string => whole().format(number);
export const compact = (number: number): string => short().format(number);
export const dateTime = (time: string): string => moment().format(new Date(time));
export const timeOfDay = (time: string | number): string => clock().format(new Date(time));
export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const counted = (number: number, noun: string): string =>
  `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds: number): string {
  if (seconds < 0.001) return "<1 ms";
  if (seconds < 1) return `${Math.floor(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Until now, if it has not ended. */
export const secondsBetween = (start: string, end?: string | null): number =>
  ((end ? Date.parse(end) : Date.now()) - Date.parse(start)) / 1000;

export function fromNow(time: string): string {
  const seconds = -secondsBetween(time);
  const units = [
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
  ] as const;
  const [unit, length] = units.find(([, own]) => Math.abs(seconds) >= own) ?? ["second", 1];
  return Math.abs(seconds) < 2 ? "just now" : relative().format(Math.round(seconds / length), unit);
}

/** Turns `CSVInput`, `send_true_to` or `FILE_EXISTS` into words. */
export function words(name: string): string {
  const parts = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/([A-Z])([A-Z][a-z])/g, "$1 $2")
    .split(/[\s_/-]+/);
  const isAcronym = /^(csv|xml|json|sql|http|url|uri|db|ddl|pg|mqtt|jdbc|yaml|id|ssl)$/i;
  return capitalised(
    parts.map((own) => (isAcronym.test(own) ? own.toUpperCase() : own.toLowerCase())).join(" "),
  );
}
