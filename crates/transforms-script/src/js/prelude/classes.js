// The Java classes that scripts can name.

const { define, string, primitive, resized, JavaObject, JavaString, JavaNumber, JavaList } = host;

// As in Rhino, a class makes an object with or without `new`.
function javaClass(create, statics = {}) {
  return Object.assign(function (...given) { return create(...given); }, statics);
}
const classOf = (type, statics) => Object.assign(javaClass((...given) => new type(...given), statics), { prototype: type.prototype });
const utilities = statics => javaClass(() => host.refuse("a Java constructor"), statics);

function unreadable(value) {
  throw new Error(`${JSON.stringify(`${value}`)} is not a number`);
}

function wholeNumbers(parser, bits) {
  const boxed = (value, radix) => {
    if (radix !== undefined) host.refuse(`${parser} with a radix`);
    const text = typeof primitive(value) === "number" ? `${BigInt(Math.trunc(value))}` : `${value}`;
    const whole = /^[+-]?\d+$/.test(text) ? BigInt(text) : unreadable(value);
    return BigInt.asIntN(bits, whole) === whole ? new JavaNumber(Number(whole), `${whole}`) : unreadable(value);
  };
  return javaClass(boxed, {
    valueOf: boxed,
    [parser]: (text, radix) => +boxed(text, radix),
    toString: (value, radix) => string(`${boxed(value, radix)}`),
    toHexString: value => string(BigInt.asUintN(bits, BigInt(`${boxed(value)}`)).toString(16)),
    MAX_VALUE: 2 ** (bits - 1) - 1,
    MIN_VALUE: -(2 ** (bits - 1)),
  });
}

const parseDouble = value => host.parseDouble(value) ?? unreadable(value);
const boxedDouble = value => new JavaNumber(parseDouble(value), host.doubleText(parseDouble(value)));
const parseBoolean = value => `${value}`.toLowerCase() === "true";
const boxedBoolean = value => new Boolean(parseBoolean(value));

class StringBuilder extends JavaObject {
  #text;
  constructor(start = "") { super(); this.#text = typeof start === "number" ? "" : `${start}`; }
  append(value) {
    this.#text += typeof value === "number" && host.isRhino ? host.doubleText(value) : `${value}`;
    return this;
  }
  reverse() { this.#text = [...this.#text].reverse().join(""); return this; }
  setLength(length) { this.#text = this.#text.slice(0, length).padEnd(length, "\0"); }
  length() { return this.#text.length; }
  [Symbol.toPrimitive]() { return this.#text; }
  toString() { return string(this.#text); }
}

// It has no way to list its keys, whose order in Java goes by their hash codes.
class HashMap extends JavaObject {
  #entries = new Map();
  #key(key) { return key instanceof host.JavaDate || key instanceof JavaNumber ? +(key.getTime?.() ?? key) : primitive(key); }
  get(key) { return this.getOrDefault(key, null); }
  getOrDefault(key, fallback) { return this.containsKey(key) ? this.#entries.get(this.#key(key)) : fallback; }
  containsKey(key) { return this.#entries.has(this.#key(key)); }
  put(key, value) {
    const old = this.get(key);
    this.#entries.set(this.#key(key), typeof primitive(value) === "string" ? string(`${value}`) : value);
    return old;
  }
  remove(key) {
    const old = this.get(key);
    this.#entries.delete(this.#key(key));
    return old;
  }
  size() { return this.#entries.size; }
  isEmpty() { return this.#entries.size === 0; }
  clear() { this.#entries.clear(); }
}

// A locale and a time zone are their ids.
const locale = (...parts) => new JavaString(parts.join("_"));
const LOCALES = { ROOT: "en", ENGLISH: "en", US: "en_US", UK: "en_GB", GERMAN: "de", GERMANY: "de_DE", FRENCH: "fr", FRANCE: "fr_FR", ITALIAN: "it", ITALY: "it_IT" };

class SimpleDateFormat extends JavaObject {
  #pattern;
  #locale;
  #zone = null;
  #isLenient = true;
  constructor(pattern, language) { super(); this.#pattern = pattern; this.#locale = language; }
  applyPattern(pattern) { this.#pattern = pattern; }
  setTimeZone(zone) { this.#zone = zone; }
  setLenient(isLenient) { this.#isLenient = isLenient; }
  format(date) {
    const instant = primitive(date) instanceof Number || typeof primitive(date) === "number" ? host.date(date) : date;
    return string(host.formatDate(instant, this.#pattern, this.#locale, this.#zone));
  }
  parse(text) { return host.parseDate(text, this.#pattern, this.#locale, this.#zone, this.#isLenient); }
}

class DecimalFormat extends JavaObject {
  #pattern;
  constructor(pattern = "#,##0.###") { super(); this.#pattern = pattern; }
  format(value) { return string(host.num2str(value, this.#pattern)); }
  parse(text) { return host.str2num(text, this.#pattern); }
}

const CALENDAR_FIELDS = {
  YEAR: 1, MONTH: 2, WEEK_OF_YEAR: 3, DATE: 5, DAY_OF_MONTH: 5, DAY_OF_YEAR: 6, DAY_OF_WEEK: 7,
  HOUR: 10, HOUR_OF_DAY: 11, MINUTE: 12, SECOND: 13, MILLISECOND: 14,
};
// The fields that can be set, in the order of a date's parts, and the units of `dateAdd`.
const SETTABLE = [1, 2, 5, 11, 12, 13, 14];
const UNITS = { 1: "y", 2: "m", 3: "w", 5: "d", 6: "d", 7: "d", 10: "hh", 11: "hh", 12: "mi", 13: "ss" };
const numbered = (names, first) => Object.fromEntries(names.split(" ").map((name, at) => [name, at + first]));

class Calendar extends JavaObject {
  #date = new host.JavaDate();
  // As in Java, fields that are set one after another roll over only when the time is next read.
  #pending = null;
  constructor(...given) { super(); if (given.length) host.refuse("a Calendar of another zone or locale"); }
  #parts() {
    const date = this.getTime();
    return [...host.dateParts(date).slice(0, 6), date.getTime() - host.truncDate(date, 0).getTime()];
  }
  getTime() { return host.date(this.getTimeInMillis()); }
  getTimeInMillis() {
    if (this.#pending) this.setTimeInMillis(host.dateOfParts(...this.#pending.slice(0, 6)) + this.#pending[6]);
    return this.#date.getTime();
  }
  setTime(date) { this.setTimeInMillis(date.getTime()); }
  setTimeInMillis(millis) { this.#date.setTime(millis); this.#pending = null; }
  get(field) {
    switch (field) {
      case CALENDAR_FIELDS.YEAR: return host.year(this.getTime());
      case CALENDAR_FIELDS.WEEK_OF_YEAR: return host.week(this.getTime());
      case CALENDAR_FIELDS.DAY_OF_YEAR: return host.getDayNumber(this.getTime(), "y");
      case CALENDAR_FIELDS.DAY_OF_WEEK: return host.getDayNumber(this.getTime(), "w");
      case CALENDAR_FIELDS.HOUR: return this.getTime().getHours() % 12;
      default: return this.#parts()[SETTABLE.indexOf(field)] ?? host.refuse(`Calendar.get of field ${field}`);
    }
  }
  set(...given) {
    if (given.length > 2) return given.forEach((value, at) => this.set(SETTABLE[at], value));
    const [field, value] = given;
    if (!SETTABLE.includes(field)) host.refuse(`Calendar.set of field ${field}`);
    this.#pending ??= this.#parts();
    this.#pending[SETTABLE.indexOf(field)] = Math.trunc(value) - (field === CALENDAR_FIELDS.YEAR ? 1900 : 0);
  }
  add(field, count) {
    if (field === CALENDAR_FIELDS.MILLISECOND) return this.setTimeInMillis(this.getTimeInMillis() + Math.trunc(count));
    this.setTime(host.dateAdd(this.getTime(), UNITS[field] ?? host.refuse(`Calendar.add of field ${field}`), count));
  }
  getActualMaximum(field) {
    if (field !== CALENDAR_FIELDS.DATE) host.refuse(`Calendar.getActualMaximum of field ${field}`);
    const [year, month] = this.#parts();
    return new host.JavaDate(year, month + 1, 0).getDate();
  }
}

class File extends JavaObject {
  #path;
  constructor(...parts) { super(); this.#path = parts.join("/").replace(/\/+/g, "/").replace(/(.)\/$/, "$1"); }
  getPath() { return string(this.#path); }
  getName() { return string(this.#path.split("/").at(-1)); }
  getParent() { return string(/^(.+)\/|^(\/)./.exec(this.#path)?.slice(1).join("")); }
  isFile() { return this.#path !== "" && host.isFile(this.#path); }
  isDirectory() { return this.#path !== "" && host.isFolder(this.#path); }
  exists() { return this.isFile() || this.isDirectory(); }
  length() { return host.getFileSize(this.#path); }
  mkdirs() { return !this.exists() && succeeds(() => host.createFolder(this.#path)); }
  delete() {
    if (this.isDirectory()) host.refuse("File.delete on a folder");
    return this.isFile() && succeeds(() => host.deleteFile(this.#path));
  }
  toString() { return this.#path; }
}

function succeeds(change) {
  try {
    change();
    return true;
  } catch {
    return false;
  }
}

function urlEncoded(text, encoding = "UTF-8") {
  const escaped = byte => "%" + (byte & 255).toString(16).toUpperCase().padStart(2, "0");
  const encoded = `${text}`.replace(/[^\w.* -]+/g, run => host.encode(run, encoding).map(escaped).join(""));
  return string(encoded.replaceAll(" ", "+"));
}

function urlDecoded(text, encoding = "UTF-8") {
  if (/%(?![0-9a-f]{2})/i.test(text)) throw new Error("a % is not followed by two hex digits");
  const decoded = run => host.decodeBytes(run.slice(1).split("%").map(digits => parseInt(digits, 16)), encoding);
  return string(`${text}`.replaceAll("+", " ").replace(/(%..)+/g, decoded));
}

const mathNames = "abs ceil cos E exp floor log log10 max min PI pow random round sin sqrt tan".split(" ");

const CLASSES = {
  "java.lang.String": javaClass(
    (value = "", encoding = "UTF-8") => new JavaString(Array.isArray(value) ? host.decodeBytes(value, encoding) : `${value}`),
    { valueOf: value => string(typeof value === "number" && host.isRhino ? host.doubleText(value) : `${value}`) },
  ),
  "java.lang.StringBuilder": classOf(StringBuilder),
  "java.lang.StringBuffer": classOf(StringBuilder),
  "java.lang.Long": wholeNumbers("parseLong", 64),
  "java.lang.Integer": wholeNumbers("parseInt", 32),
  "java.lang.Double": javaClass(boxedDouble, { valueOf: boxedDouble, parseDouble, isNaN: value => Number.isNaN(+value), NaN }),
  "java.lang.Boolean": javaClass(boxedBoolean, { valueOf: parseBoolean, parseBoolean, TRUE: true, FALSE: false }),
  "java.lang.Math": utilities(Object.fromEntries(mathNames.map(name => [name, Math[name]]))),
  "java.lang.System": utilities({
    getProperty: (name, fallback) => new host.Space(-1).getVariable(name, fallback),
    setProperty(name, value) {
      const old = string(host.variable(-1, name));
      host.setEnvironmentVar(name, value);
      return old;
    },
    getenv: name => string(host.getenv(name)),
    currentTimeMillis: Date.now,
    lineSeparator: () => string("\n"),
    out: { print: host.print, println: host.println },
  }),
  "java.lang.Thread": utilities({ sleep: host.sleep }),
  "java.util.Date": classOf(host.JavaDate),
  "java.util.Calendar": utilities({
    getInstance: (...given) => new Calendar(...given),
    ...CALENDAR_FIELDS,
    ...numbered("SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY", 1),
    ...numbered("JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER", 0),
  }),
  "java.util.Locale": javaClass(locale, LOCALES),
  "java.util.TimeZone": utilities({ getTimeZone: id => `${id}`, getDefault: () => null }),
  "java.util.UUID": utilities({ randomUUID: () => string(host.randomUuid()) }),
  "java.util.Base64": utilities({
    getEncoder: () => ({ encodeToString: bytes => string(host.toBase64(bytes)), encode: bytes => host.toBase64(bytes).getBytes() }),
    getDecoder: () => ({ decode: text => host.fromBase64(Array.isArray(text) ? host.decodeBytes(text, "UTF-8") : text) }),
  }),
  "java.util.ArrayList": javaClass(items => JavaList.from(Array.isArray(items) ? items : [])),
  "java.util.HashMap": classOf(HashMap),
  "java.io.File": classOf(File, { separator: "/" }),
  "java.sql.Timestamp": classOf(host.JavaTimestamp),
  "java.text.SimpleDateFormat": classOf(SimpleDateFormat),
  "java.text.DecimalFormat": classOf(DecimalFormat),
  "java.net.URLEncoder": utilities({ encode: urlEncoded }),
  "java.net.URLDecoder": utilities({ decode: urlDecoded }),
  "java.nio.charset.StandardCharsets": utilities({ UTF_8: "UTF-8", ISO_8859_1: "ISO-8859-1", US_ASCII: "US-ASCII" }),
  "org.apache.hop.core.Const": utilities({
    CR: "\n",
    FILE_SEPARATOR: "/",
    NVL: (text, fallback) => text == null || `${text}` === "" ? fallback : text,
  }),
  "org.apache.hop.core.RowMetaAndData": classOf(host.RowMetaAndData),
  "org.apache.hop.core.row.RowDataUtil": utilities({
    allocateRowData: size => resized([], size),
    createResizedCopy: resized,
    resizeArray: (row, size) => resized(row ?? [], Math.max(size, row?.length ?? 0)),
    addValueData: (row, size, value) => [...resized(row, size), value],
  }),
  "org.apache.hop.core.encryption.Encr": utilities({ decryptPasswordOptionallyEncrypted: text => string(host.decrypt(text)) }),
};

// A package or a class that was put in a variable refuses what it lacks when that is asked for.
const refusing = (members, path) => new Proxy(members, {
  get: (known, name) => typeof name !== "string" || name in known ? known[name] : host.refuse(path + name),
});

host.packages = refusing({}, "");
for (const [path, type] of Object.entries(CLASSES)) {
  path.split(".").reduce((outer, name, depth, names) => {
    const inner = depth + 1 === names.length ? type : {};
    if (!Object.hasOwn(outer, name)) outer[name] = refusing(inner, names.slice(0, depth + 1).join(".") + ".");
    return outer[name];
  }, host.packages);
}

const pathsBelow = (owner, prefix) => Object.entries(owner).flatMap(([name, member]) =>
  [prefix + name, ...(Object(member) === member ? pathsBelow(member, `${prefix}${name}.`) : [])]);
host.providedPaths = () => pathsBelow(host.packages, "");
