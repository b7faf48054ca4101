// The objects of Hop's that both transforms and actions meet.

const { define, string, primitive, JavaObject, JavaList } = host;

class Log extends JavaObject {
  getLogChannel() { return new Log(); }
}
for (const level of ["Error", "Minimal", "Basic", "Detailed", "Debug", "Rowlevel"]) {
  define(Log.prototype, {
    ["log" + level](message, ...values) {
      const filled = (mark, at) => at < values.length ? values[at] : mark;
      host.log(level, `${message}`.replace(/\{(\d+)\}/g, filled));
    },
    ["is" + level.replace("level", "Level")]() { return host.logs(level); },
  });
}

// Holds variables. Level 0 is the pipeline or the workflow, 1 its caller, and -1 the script's owner.
class Space extends Log {
  #level;
  constructor(level) { super(); this.#level = level; }
  getVariable(name, fallback = null) {
    return string(host.variable(this.#level, name) ?? (fallback === null ? null : `${fallback}`));
  }
  setVariable(name, value) { host.assign(this.#level, name, value); }
  getVariableNames() { return host.variableNames(this.#level).map(string); }
  getVariableBoolean(name, fallback) {
    const value = host.variable(this.#level, name);
    return value ? /^(y|yes|true|1)$/i.test(value) : fallback;
  }
  getParameterValue(name) { return this.getVariable(name); }
  resolve(text) { return string(host.resolve(this.#level, text)); }
  getParentVariables() { return this.#parent(host.isWorkflow(this.#level + 1)); }
  getParentWorkflow() { return this.#parent(true); }
  getParentPipeline() { return this.#parent(false); }
  #parent(isWorkflow) {
    const level = this.#level + 1;
    return isWorkflow !== null && host.isWorkflow(level) === isWorkflow ? new Flow(level) : null;
  }
}

// A running pipeline or workflow, which also stands for its definition.
class Flow extends Space {
  #name;
  constructor(level) { super(level); this.#name = host.scopeName(level); }
  getName() { return string(this.#name); }
  getWorkflowName() { return this.getName(); }
  getWorkflowMeta() { return this; }
  getPipelineMeta() { return this; }
  toString() { return this.#name; }
}

class ValueMeta extends JavaObject {
  #facts;
  constructor(number) { super(); define(this, { number }); this.#facts = host.describeField(number); }
  getName() { return string(this.#facts[0]); }
  getTypeDesc() { return string(this.#facts[1]); }
  getType() { return this.#facts[2]; }
  getLength() { return this.#facts[3]; }
  getPrecision() { return this.#facts[4]; }
  getConversionMask() { return string(this.#facts[5]); }
  getOrigin() { return string(this.#facts[6]); }
  isNumeric() { return this.isInteger() || this.isNumber() || this.isBigNumber(); }
  isDate() { return ["Date", "Timestamp"].includes(this.#facts[1]); }
  isNull(value) { return value == null || primitive(value) === ""; }
  toString() { return `${this.#facts[0]} ${this.#facts[1]}`; }
}

class RowMeta extends JavaObject {
  #fields;
  constructor(numbers) { super(); this.#fields = JavaList.from(numbers, number => new ValueMeta(number)); }
  size() { return this.#fields.length; }
  isEmpty() { return this.#fields.length === 0; }
  getValueMetaList() { return this.#fields; }
  getValueMeta(index) { return this.#fields[index] ?? null; }
  getFieldNames() { return this.#fields.map(field => field.getName()); }
  indexOfValue(name) { return this.#fields.findIndex(field => field.getName().equalsIgnoreCase(name)); }
  searchValueMeta(name) { return this.getValueMeta(this.indexOfValue(name)); }
  isNull(row, index) { return this.#fields.get(index).isNull(row[index]); }
  clone() { return new RowMeta(this.#fields.map(field => field.number)); }
  toString() { return this.#fields.map(field => `[${field}]`).join(", "); }
}

// Rows that are built alike share their fields.
const newFields = new Map();
function newField(name, type) {
  const key = `${type} ${name}`;
  if (!newFields.has(key)) newFields.set(key, host.newField(name, type));
  return new ValueMeta(newFields.get(key));
}

class RowMetaAndData extends JavaObject {
  #meta;
  #data;
  constructor(meta = new RowMeta([]), data = []) { super(); this.#meta = meta; this.#data = data; }
  getRowMeta() { return this.#meta; }
  getData() { return this.#data; }
  setData(data) { this.#data = data; }
  getValueMeta(index) { return this.#meta.getValueMeta(index); }
  size() { return this.#meta.size(); }
  clone() { return new RowMetaAndData(this.#meta, [...this.#data]); }
  addValue(...given) {
    this.#data[this.size()] = given.pop();
    this.#meta = this.#meta.clone();
    this.#meta.getValueMetaList().add(given.length > 1 ? newField(...given) : given[0]);
  }
  toString() { return this.#meta.getFieldNames().map((_, at) => `[${this.getString(at, null)}]`).join(", "); }
}

for (const type of ["String", "Integer", "Number", "BigNumber", "Boolean", "Date", "Binary"]) {
  const getter = "get" + type;
  define(ValueMeta.prototype, { [getter](value) { return host.readAs(this.number, value, type); } });
  if (type !== "Date") define(ValueMeta.prototype, { ["is" + type]() { return this.getTypeDesc() == type; } });
  define(RowMeta.prototype, {
    [getter](row, which, fallback = null) {
      const index = typeof primitive(which) === "string" ? this.indexOfValue(which) : +which;
      if (!this.getValueMeta(index)) throw new Error(`the row has no field ${which}`);
      const given = typeof fallback === "string" ? string(fallback) : fallback;
      return this.getValueMeta(index)[getter](row[index]) ?? given;
    },
  });
  define(RowMetaAndData.prototype, {
    [getter](which, fallback) {
      const value = this.getRowMeta()[getter](this.getData(), which, fallback);
      const isPrimitive = fallback !== undefined && (type === "Integer" || type === "Number");
      return isPrimitive && value !== null ? +value : value;
    },
  });
}

// A variable of this name, should the script set one, takes the place of what is provided.
function provideLazily(name, provide) {
  Object.defineProperty(globalThis, name, {
    configurable: true,
    get: provide,
    set(value) { define(globalThis, { [name]: value }); },
  });
}

function packages() {
  if (!host.packages) host.loadClasses();
  return host.packages;
}
provideLazily("Packages", packages);
provideLazily("java", () => packages().java);
provideLazily("org", () => packages().org);
if (!host.isRhino) {
  const type = name => name.split(".").reduce((outer, part) => outer[part], packages());
  define(globalThis, { Java: { type, from: items => [...items], to: items => [...items] } });
}

const resized = (row, size) => Array.from({ length: size }, (_, at) => row[at] ?? null);

Object.assign(host, { Log, Space, Flow, RowMeta, RowMetaAndData, provideLazily, resized });
