// What the script of a transform finds in its scope.

const { define, string, provideLazily, resized, Space, Flow, RowMeta } = host;

// Text and numbers match by value, but objects, and so fields, only match themselves.
function decode(value, ...choices) {
  if (choices.length === 0) throw new Error("decode: it needs two or more arguments");
  if (value === null || choices[0] === null) return null;
  if (value === undefined) return undefined;
  for (let at = 0; at + 1 < choices.length; at += 2) {
    if (choices[at] === value) return choices[at + 1];
  }
  return choices.length % 2 ? choices.at(-1) : value;
}

host.startTransform = (name, copy, [inputFields, outputFields]) => {
  let input, output;
  const getInputRowMeta = () => input ??= new RowMeta(inputFields);
  const getOutputRowMeta = () => output ??= new RowMeta(outputFields);

  class Transform extends Space {
    getTransformName() { return string(name); }
    getCopy() { return copy; }
    getCopyNr() { return copy; }
    getPipeline() { return new Flow(0); }
    getPipelineMeta() { return new Flow(0); }
    getInputRowMeta() { return getInputRowMeta(); }
    getOutputRowMeta() { return getOutputRowMeta(); }
    getLinesRead() { return host.getProcessCount("r"); }
    getLinesWritten() { return host.getProcessCount("w"); }
    getLinesRejected() { return host.getProcessCount("e"); }
    putRow(meta, row) { host.putRow(row); }
    putError(meta, row, count, description, field, code) { host.putError(count, description, field, code); }
    toString() { return `${name}.${copy}`; }
  }

  provideLazily("rowMeta", getInputRowMeta);
  define(globalThis, { CONTINUE_PIPELINE: 0, SKIP_PIPELINE: 1, ABORT_PIPELINE: -1, ERROR_PIPELINE: -2 });
  if (host.isRhino) {
    const createRowCopy = size => resized(globalThis.row, Math.round(size));
    define(globalThis, { decode, createRowCopy, getInputRowMeta, getOutputRowMeta });
    define(globalThis, { _transform_: new Transform(-1), _PipelineName_: host.scopeName(0) });
  } else {
    provideLazily("outputRowMeta", getOutputRowMeta);
    provideLazily("RowDataUtil", () => globalThis.Packages.org.apache.hop.core.row.RowDataUtil);
    const print = (...values) => host.println(values.map(String).join(" "));
    define(globalThis, { transform: new Transform(-1), transformName: name, pipelineName: host.scopeName(0) });
    define(globalThis, { previousRow: null, rowNumber: 0, print, console: { log: print } });
  }
};
