// What the script of an action finds in its scope.

const { define, string, provideLazily, JavaObject, JavaList, Log, Space, Flow, RowMeta, RowMetaAndData } = host;

const COUNTERS = {
  errors: "NrErrors",
  lines_read: "NrLinesRead",
  lines_written: "NrLinesWritten",
  lines_input: "NrLinesInput",
  lines_output: "NrLinesOutput",
  lines_updated: "NrLinesUpdated",
  lines_rejected: "NrLinesRejected",
  files_retrieved: "NrFilesRetrieved",
  exit_status: "ExitStatus",
};

// Also stands for the file itself, and for its name.
class ResultFile extends JavaObject {
  #facts;
  constructor([url, path, type, origin, comment]) { super(); this.#facts = { url, path, type, origin, comment }; }
  getFile() { return this; }
  getName() { return this; }
  getURI() { return string(this.#facts.url); }
  getPath() { return string(this.#facts.path); }
  getBaseName() { return string(this.#facts.path.split("/").at(-1)); }
  getExtension() { return string(/\.([^./]+)$/.exec(this.#facts.path)?.[1] ?? ""); }
  getType() { return this.#facts.type; }
  getOrigin() { return string(this.#facts.origin); }
  getComment() { return string(this.#facts.comment); }
  exists() { return host.fileExists(this.#facts.path) || host.isFolder(this.#facts.path); }
  toString() { return this.#facts.url; }
}

class ResultFiles extends JavaObject {
  #files;
  constructor(files) { super(); this.#files = new Map(files.map(facts => [facts[0], new ResultFile(facts)])); }
  size() { return this.#files.size; }
  isEmpty() { return this.#files.size === 0; }
  get(url) { return this.#files.get(`${url}`) ?? null; }
  containsKey(url) { return this.#files.has(`${url}`); }
  remove(url) { this.#files.delete(`${url}`); }
  clear() { this.#files.clear(); }
  keySet() { return JavaList.from(this.#files.keys(), string); }
  values() { return JavaList.from(this.#files.values()); }
}

// The script changes `state` in place. The rows are converted only if it asks for them.
host.startAction = (name, state) => {
  const files = new ResultFiles(state.files);
  let rows = null;

  class Result extends JavaObject {
    getLogText() { return string(state.logText); }
    isResult() { return state.Result; }
    isStopped() { return state.stopped; }
    getResultFiles() { return files; }
    getResultFilesList() { return files.values(); }
    getRows() {
      const meta = new RowMeta(state.fields);
      return rows ??= JavaList.from(host.previousRows(), data => new RowMetaAndData(meta, data));
    }
    setRows(list) { rows = list instanceof JavaList ? list : JavaList.from(list ?? []); }
  }
  for (const fact of [...Object.values(COUNTERS), "NrLinesDeleted", "Result"]) {
    define(Result.prototype, {
      ["get" + fact]() { return state[fact]; },
      ["set" + fact](value) { state[fact] = fact === "Result" ? value == true : Math.trunc(value); },
    });
  }

  class Action extends Space {
    getName() { return string(name); }
    toString() { return name; }
  }

  const [result, action, workflow] = [new Result(), new Action(-1), new Flow(0)];
  for (const [variable, fact] of Object.entries(COUNTERS)) globalThis[variable] = state[fact];
  define(globalThis, { previous_result: result, parent_workflow: workflow, parent_job: workflow });
  define(globalThis, { action, _action_: action, _entry_: action, log: new Log(), is_windows: false });
  let given;
  provideLazily("rows", () => given ??= result.getRows().toArray());
  provideLazily("nr", () => host.refuse("the variable nr"));

  host.finalFiles = () => files.keySet().map(String);
  host.finalRows = () => {
    if (!rows) return null;
    const meta = rows[0]?.getRowMeta() ?? new RowMeta(state.fields);
    if (rows.some(row => row.getRowMeta() !== meta && `${row.getRowMeta()}` !== `${meta}`)) {
      host.refuse("result rows with differing fields");
    }
    return [meta.getValueMetaList().map(field => field.number), rows.map(row => row.getData())];
  };
};
