// Running the network over a signal. Both ways give `analyze`'s columns, with states as indices,
// except that only Python steadies p_cochannel_raw into p_cochannel.
import { html, inflate } from "./values.js";

/** Where the book keeps ONNX Runtime; nothing, if this page is not the book's. */
export function runtimeAddress() {
  const root = document.documentElement.dataset.content_root;
  return root === undefined ? null : `${root}_static/vendor/onnxruntime.js`;
}

// The runtime comes as a plain script, the one thing that a page opened from disk may load.
async function openSession(network) {
  await new Promise((onload, fail) => {
    const onerror = () => fail(new Error("the network's runtime did not load; check the connection"));
    document.head.append(html("script", { src: runtimeAddress(), onload, onerror }));
  });
  const { script, wasm } = window.onnxRuntimeFiles;
  const module = new Blob([await inflate(script)], { type: "text/javascript" });
  const ort = await import(URL.createObjectURL(module));
  Object.assign(ort.env.wasm, { wasmBinary: await inflate(wasm), numThreads: 1 });
  const session = await ort.InferenceSession.create(await inflate(network));
  return (samples) => session.run({ samples: new ort.Tensor(samples, [samples.length]) });
}

let infer;

/** In the browser: a block at a time, each with its context around it, as in analysis.py. */
export async function analyzeHere(signal, { setup, model, report }) {
  await report("Loading the network…");
  infer ??= await openSession(model.get("network"));
  const { length, hop } = setup.frames;
  const count = Math.floor((signal.length - length) / hop) + 1;
  const margin = Math.ceil(setup.context / hop);
  const step = Math.round((setup.blockSeconds * setup.rate) / hop);
  const columns = {};
  let offset;
  for (let first = 0; first < count; first += step) {
    await report(`Analysing: ${Math.round((100 * first) / count)}%`);
    const from = Math.max(0, first - margin);
    const block = signal.subarray(from * hop, (first + step + margin) * hop + length);
    offset ??= block.reduce((sum, sample) => sum + sample) / block.length;
    const outputs = await infer(block.map((sample) => sample - offset));
    const stateColumn = (k) => outputs.state.data.filter((_, index) => index % 3 === k);
    const found = {
      state: Array.from(outputs.decision.data, Number),
      p_usable: outputs.usable.data,
      usable: outputs.is_usable.data,
      p_uu: stateColumn(0),
      p_vu: stateColumn(1),
      p_vv: stateColumn(2),
      p_cochannel_raw: outputs.cochannel.data,
    };
    for (const [name, values] of Object.entries(found)) {
      columns[name] ??= new Float32Array(count);
      columns[name].set(values.slice(first - from, first - from + step), first);
    }
  }
  return columns;
}

/** In the notebook's kernel: see recorder.py. */
export async function analyzeInKernel(signal, { setup, model, report }) {
  await report("Waiting for Python… If the kernel has restarted, run this cell again.");
  const [job, step] = [Math.random(), setup.blockSeconds * setup.rate];
  for (let start = 0; start < signal.length; start += step) {
    const message = { job, first: start === 0, last: start + step >= signal.length };
    model.send(message, undefined, [signal.slice(start, start + step).buffer]);
  }
  return new Promise((resolve, reject) => {
    model.on("msg:custom", function receive(answer, buffers) {
      if (answer.job !== job) return;
      model.off("msg:custom", receive);
      if (answer.error) return reject(new Error(answer.error));
      const floats = ({ buffer, byteOffset, byteLength }) =>
        new Float32Array(buffer.slice(byteOffset, byteOffset + byteLength));
      resolve(Object.fromEntries(answer.names.map((name, k) => [name, floats(buffers[k])])));
    });
  });
}
