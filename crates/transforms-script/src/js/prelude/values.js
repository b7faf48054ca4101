// Java's strings, numbers, dates and lists, as a script sees them.

function define(owner, members) {
  for (const [name, value] of Object.entries(members)) {
    Object.defineProperty(owner, name, { value, writable: true, configurable: true });
  }
}

// A getter can be read as a property, and a method that is not here is refused.
function JavaObject() {}
JavaObject.prototype = new Proxy({}, {
  get(base, name, object) {
    if (typeof name !== "string" || name in base || name === "toJSON") return base[name];
    const title = name.charAt(0).toUpperCase() + name.slice(1);
    const getter = ["get" + title, "is" + title].find(getter => getter in object);
    return getter ? object[getter]() : () => host.refuse(`the Java method ${name}`);
  },
});

// Equal strings are one object while they live, because Rhino compares them by value.
const strings = new Map();
let sweepAt = 1024;
function string(text) {
  if (text == null || !host.isRhino) return text ?? null;
  let known = strings.get(text)?.deref();
  if (!known) {
    if (strings.size > sweepAt) {
      strings.forEach((held, key) => held.deref() || strings.delete(key));
      sweepAt = 2 * strings.size + 1024;
    }
    strings.set(text, new WeakRef(known = new JavaString(text)));
  }
  return known;
}

function compare(left, right) {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  const hasEnded = at === left.length || at === right.length;
  return hasEnded ? left.length - right.length : left.charCodeAt(at) - right.charCodeAt(at);
}

define(String.prototype, {
  equals(other) { return other != null && `${this}` === `${other}`; },
  equalsIgnoreCase(other) { return other != null && host.equalsIgnoreCase(this, other); },
  contains(part) { return `${this}`.includes(`${part}`); },
  isEmpty() { return `${this}` === ""; },
  isBlank() { return `${this}`.trim() === ""; },
  matches(pattern) { return host.isRegExp(this, pattern) === 1; },
  compareTo(other) { return compare(`${this}`, `${other}`); },
  compareToIgnoreCase(other) { return compare(`${this}`.toLowerCase(), `${other}`.toLowerCase()); },
  hashCode() { return host.hashCode(this); },
  replaceFirst(pattern, replacement) { return string(host.replaceFirst(this, pattern, replacement)); },
  getBytes(encoding = "UTF-8") { return host.encode(this, encoding); },
  getString() { return `${this}`; },
});

// As in Rhino, JavaScript's methods stand in for those that Java lacks.
class JavaString {
  #text;
  constructor(text) { this.#text = text; }
  #index(at, last) {
    if (at >= 0 && at <= last) return Math.trunc(at);
    throw new RangeError(`a text of ${this.#text.length} characters has no position ${at}`);
  }
  [Symbol.toPrimitive]() { return this.#text; }
  toString() { return this; }
  valueOf() { return this.#text; }
  toJSON() { return this.#text; }
  length() { return this.#text.length; }
  charAt(at) { return this.#text.charCodeAt(this.#index(at, this.#text.length - 1)); }
  substring(start, end = this.#text.length) {
    end = this.#index(end, this.#text.length);
    return string(this.#text.slice(this.#index(start, end), end));
  }
  trim() { return string(host.javaTrim(this.#text)); }
  strip() { return string(this.#text.trim()); }
  toUpperCase() { return string(this.#text.toUpperCase()); }
  toLowerCase() { return string(this.#text.toLowerCase()); }
  concat(more) { return string(this.#text + more); }
  replace(part, replacement) {
    if (part instanceof RegExp) return string(this.#text.replace(part, replacement));
    return string(this.#text.replaceAll(`${part}`, () => `${replacement}`));
  }
  replaceAll(pattern, replacement) { return string(host.replace(this.#text, pattern, replacement)); }
  split(pattern, limit = 0) {
    const parts = pattern instanceof RegExp ? this.#text.split(pattern) : host.split(this.#text, pattern, limit);
    return parts.map(string);
  }
}
Object.setPrototypeOf(JavaString.prototype, String.prototype);

define(Number.prototype, {
  equals(other) { return other != null && +this === +other; },
  compareTo(other) { return Math.sign(this - other); },
  intValue() { return Math.trunc(this); },
  longValue() { return Math.trunc(this); },
  doubleValue() { return +this; },
  getInteger() { return Math.round(this); },
  getNumber() { return +this; },
  getString() { return `${this}`; },
});
define(Boolean.prototype, {
  equals(other) { return other != null && this.valueOf() === other.valueOf(); },
  booleanValue() { return this.valueOf(); },
  getBoolean() { return this.valueOf(); },
});

// Its text keeps the digits that a double cannot.
class JavaNumber extends Number {
  #text;
  constructor(value, text) { super(value); this.#text = text; }
  toString() { return this.#text; }
}
const DIGITS_OF_A_DOUBLE = 15;
const number = (value, text) =>
  host.isRhino || text.length > DIGITS_OF_A_DOUBLE ? new JavaNumber(value, text) : value;

class JavaDate extends JavaObject {
  #millis;
  constructor(...parts) {
    super();
    if (parts.length > 1) this.#millis = host.dateOfParts(...[...parts, 0, 0, 0].slice(0, 6));
    else this.setTime(parts.length ? parts[0] : Date.now());
  }
  getTime() { return this.#millis; }
  setTime(millis) {
    if (!Number.isFinite(+millis)) throw new TypeError(`${millis} is not a time in milliseconds`);
    this.#millis = Math.trunc(millis);
  }
  getDay() { return host.dateParts(this)[6]; }
  compareTo(other) { return Math.sign(this.#millis - other.getTime()); }
  before(other) { return this.compareTo(other) < 0; }
  after(other) { return this.compareTo(other) > 0; }
  equals(other) { return millisOf(other) === this.#millis; }
  clone() { return new JavaDate(this.#millis); }
  toJSON() { return this.toString(); }
  toString() { return host.dateText(this, false); }
}
["Year", "Month", "Date", "Hours", "Minutes", "Seconds"].forEach((name, index) => define(JavaDate.prototype, {
  ["get" + name]() { return host.dateParts(this)[index]; },
  ["set" + name](value) {
    const parts = host.dateParts(this).slice(0, 6).with(index, value);
    this.setTime(host.dateOfParts(...parts) + millisOfSecond(this));
  },
}));
// Scripts tell the two kinds of date apart by the methods that only JavaScript's has.
for (const name of Object.getOwnPropertyNames(Date.prototype)) {
  if (/FullYear|UTC|Milli|ISO|(Date|Time)String/.test(name)) define(JavaDate.prototype, { [name]: undefined });
}
const millisOfSecond = date => (date.getTime() % 1000 + 1000) % 1000;

class JavaTimestamp extends JavaDate {
  #extraNanos;
  constructor(millis, extraNanos = 0) { super(millis); this.#extraNanos = extraNanos; }
  getNanos() { return millisOfSecond(this) * 1e6 + this.#extraNanos; }
  toString() { return host.dateText(this, true); }
}

function millisOf(value) {
  const millis = value instanceof JavaDate || value instanceof Date ? value.getTime() : NaN;
  return Number.isNaN(millis) ? null : millis;
}

function primitive(value) {
  const isBox = value instanceof String || value instanceof Number || value instanceof Boolean;
  return isBox && !(value instanceof JavaNumber) ? value.valueOf() : value;
}

class JavaList extends Array {
  static get [Symbol.species]() { return Array; }
  #index(at) {
    if (at >= 0 && at < this.length) return Math.trunc(at);
    throw new RangeError(`a list of ${this.length} items has no position ${at}`);
  }
  size() { return this.length; }
  isEmpty() { return this.length === 0; }
  get(at) { return this[this.#index(at)]; }
  set(at, item) { this[this.#index(at)] = item; }
  add(...given) {
    this.splice(given.length > 1 ? given[0] : this.length, 0, given.at(-1));
    return true;
  }
  addAll(items) { for (const item of [...items]) this.push(item); }
  indexOf(wanted) { return this.findIndex(item => item == primitive(wanted)); }
  contains(wanted) { return this.indexOf(wanted) >= 0; }
  remove(which) {
    if (typeof which === "number") return this.splice(this.#index(which), 1)[0];
    return this.contains(which) && this.splice(this.indexOf(which), 1).length > 0;
  }
  clear() { this.length = 0; }
  toArray() { return [...this]; }
  iterator() {
    let at = 0;
    return { hasNext: () => at < this.length, next: () => this.get(at++) };
  }
  toString() { return `[${this.map(String).join(", ")}]`; }
}

// Rhino's spellings of a date.
if (host.isRhino) {
  const written = (date, mask) => isNaN(date) ? "Invalid Date" : host.date2str(date, mask, "en");
  const time = date => written(date, "HH:mm:ss 'GMT'Z (z)").replace("+0000", "-0000");
  define(Date.prototype, {
    toString() { return isNaN(this) ? "Invalid Date" : `${this.toDateString()} ${time(this)}`; },
    toTimeString() { return time(this); },
    toLocaleString() { return written(this, "MMMM d, yyyy h:mm:ss a z"); },
    toLocaleDateString() { return written(this, "MMMM d, yyyy"); },
    toLocaleTimeString() { return written(this, "h:mm:ss a z"); },
  });
}

let tracksGroups = false;
function trackRegExpGroups() {
  if (tracksGroups) return;
  tracksGroups = true;
  const exec = RegExp.prototype.exec;
  define(RegExp.prototype, {
    exec(text) {
      const match = exec.call(this, text);
      for (let group = 1; match && group <= 9; group++) RegExp["$" + group] = match[group] ?? "";
      return match;
    },
  });
}

Object.assign(host, {
  define, string, number, millisOf, primitive, trackRegExpGroups,
  JavaObject, JavaString, JavaNumber, JavaDate, JavaTimestamp, JavaList,
  date: millis => new JavaDate(millis),
  timestamp: (millis, extraNanos) => new JavaTimestamp(millis, extraNanos),
  nanosOf: value => value instanceof JavaTimestamp ? value.getNanos() % 1e6 : 0,
  each: items => Object.values(items ?? []),
});
