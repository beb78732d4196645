// The entry point of recorder.Recorder: choosing audio, showing what was found, saving the labels.
import { decode, record, toSignal } from "./listen.js";
import { analyzeHere, analyzeInKernel, runtimeAddress } from "./network.js";
import { assemble, frame } from "./parts.js";
import { html, runs, unpack } from "./values.js";

const CLOSE_UP = 10; // seconds in the second plot of a long recording

/** Describe the result as an explorer, in the terms that kit.py would use. */
function describe(name, signal, times, columns, setup) {
  const { rate, stateKey, usableKey, palette } = setup;
  const seconds = signal.length / rate;
  const peak = signal.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1e-4);
  const step = Math.max(0.02, seconds / 3000);
  const values = Array.from({ length: Math.ceil(seconds / step) }, (_, k) => k * step);
  const names = values.map((time) => `${time.toFixed(2)} s`);
  const cursor = { control: 0 };

  function marks(start, stop) {
    const stretch = signal.subarray(start * rate, stop * rate);
    const width = Math.ceil(stretch.length / 800);
    const x = Float32Array.from({ length: stretch.length / width }, (_, k) => start + (k * width) / rate);
    const edge = (pick) => x.map((_, k) => pick(...stretch.subarray(k * width, (k + 1) * width)) / peak);
    const within = (column) => column.filter((_, k) => times[k] >= start && times[k] <= stop);
    const [centres, usable] = [within(times), within(columns.usable)];
    return [
      { mark: "shade", x: centres, flags: usable, color: usableKey[1][1] },
      { mark: "band", x, low: edge(Math.min), high: edge(Math.max), color: "ink" },
      { mark: "ribbon", x: centres, states: within(columns.state), name: "State", key: stateKey },
      { mark: "ribbon", x: centres, states: usable, name: "Usable", key: usableKey },
    ];
  }

  const plot = (title, marks, limits) => ({
    kind: "plot",
    title,
    marks,
    height: 170,
    drag: cursor,
    x: { label: "Time (s)", limits },
    y: { label: "Amplitude", limits: [-1, 1] },
  });
  const plots = [plot("The whole recording", marks(0, seconds), [0, seconds])];
  if (seconds > 2 * CLOSE_UP) {
    const pages = Array.from({ length: Math.ceil(seconds / CLOSE_UP) }, (_, k) => {
      const limits = [k * CLOSE_UP, (k + 1) * CLOSE_UP];
      return { limits, marks: marks(...limits) };
    });
    const paged = (key) => ({
      by: cursor,
      cases: values.map((time) => pages[Math.floor(time / CLOSE_UP)][key]),
    });
    plots.push(plot("Around the cursor", [paged("marks")], paged("limits")));
  }

  const share = (column, test) => `${Math.round((100 * column.filter(test).length) / times.length)}%`;
  const shares = stateKey.map(([state], code) => `${share(columns.state, (k) => k === code)} ${state}`);
  const segments = runs(times, columns.usable).filter(([, , usable]) => usable).length;
  const summary =
    `${seconds.toFixed(1)} s: ${shares.join(", ")}. ` +
    `${share(columns.usable, Boolean)} of the frames are usable, in ${segments} segment${segments === 1 ? "" : "s"}.`;
  const clip = (label, gate) => ({ label, signals: [signal], gains: [0.9 / peak], gate });
  const clips = [clip("Recording"), clip("Usable only", [times, columns.usable])];
  const parts = [
    { kind: "player", clips, cursor, rate },
    ...plots,
    { kind: "slider", label: "Time", values, names, start: 0 },
    { kind: "text", pieces: [summary] },
  ];
  return { title: name, parts, palette };
}

function framesTable(times, columns, { stateKey }) {
  const writers = { state: (code) => stateKey[code][0], usable: (flag) => (flag ? "True" : "False") };
  const cell = (name, k) => writers[name]?.(columns[name][k]) ?? columns[name][k].toFixed(4);
  const names = Object.keys(columns);
  const rows = Array.from(times, (time, k) => [time.toFixed(3), ...names.map((name) => cell(name, k))]);
  return [["time_s", ...names], ...rows].map((row) => `${row.join(",")}\n`).join("");
}

function audacityLabels(times, columns, { stateKey }) {
  const labels = [
    Array.from(columns.usable, (usable) => (usable ? "usable" : "")),
    Array.from(columns.state, (code) => stateKey[code][0]),
  ];
  return labels
    .flatMap((names) => runs(times, names))
    .filter(([, , label]) => label)
    .map(([start, stop, label]) => [start.toFixed(4), stop.toFixed(4), label])
    .sort((a, b) => a[0] - b[0])
    .map((row) => `${row.join("\t")}\n`)
    .join("");
}

function save(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function render({ model, el }) {
  const setup = await unpack(model.get("packed"));
  const button = (label, onclick) => html("button", { type: "button", onclick }, label);
  const status = html("div", { role: "status" }, "Or drop a file here. It stays on this computer.");
  const alert = html("div", { role: "alert" });
  const [result, extras] = [html("div", { hidden: "" }), html("div", { class: "buttons", hidden: "" })];
  let job, recording; // each is an AbortController

  /** Decode and analyse; a newer call abandons an older one. `channel` counts from 1. */
  async function show(name, read, channel = 0) {
    job?.abort();
    const { signal: life } = (job = new AbortController());
    result.hidden = extras.hidden = true;
    alert.textContent = "";
    async function report(message) {
      life.throwIfAborted();
      status.textContent = message;
      await new Promise((resume) => setTimeout(resume)); // lets the page repaint
    }
    try {
      await report(`Reading ${name}…`);
      const channels = await read();
      const { signal, how } = toSignal(channels, channel, setup);
      const analyze = runtimeAddress() ? analyzeHere : analyzeInKernel;
      const columns = await analyze(signal, { setup, model, report });
      life.throwIfAborted();
      const { length, hop } = setup.frames;
      const times = Float64Array.from(columns.state, (_, k) => (k * hop + length / 2) / setup.rate);
      const stem = name.replace(/\.[^.]*$/, "");
      result.replaceChildren(assemble(describe(name, signal, times, columns, setup), life));
      extras.replaceChildren(
        button("Download frames (CSV)", () => save(`${stem}.frames.csv`, framesTable(times, columns, setup))),
        button("Download labels (Audacity)", () =>
          save(`${stem}.segments.txt`, audacityLabels(times, columns, setup)),
        ),
      );
      if (channels.length > 1) {
        const options = ["All channels", ...channels.map((_, k) => `Channel ${k + 1}`)];
        const onchange = () => show(name, () => channels, menu.selectedIndex);
        const menu = html(
          "select",
          { "aria-label": "Channel", onchange },
          ...options.map((text) => new Option(text)),
        );
        menu.selectedIndex = channel;
        extras.append(menu);
      }
      result.hidden = extras.hidden = false;
      status.textContent = `Analysed ${name}${how}.`;
    } catch (error) {
      if (!life.aborted) complain(`${name}: ${error.message ?? error}.`);
    }
  }

  function complain(message) {
    status.textContent = "";
    alert.textContent = message;
  }

  const open = (file) => file && show(file.name, () => decode(file, setup));
  const picker = html("input", { type: "file", hidden: "", "aria-label": "Audio file" });
  picker.addEventListener("change", () => {
    open(picker.files[0]);
    picker.value = ""; // so that the same file can be chosen again
  });

  const microphone = button("Record", async () => {
    if (recording) return recording.abort();
    job?.abort();
    recording = new AbortController();
    microphone.textContent = "Stop recording";
    alert.textContent = "";
    status.textContent = "Waiting for the microphone…";
    try {
      open(
        await record(recording.signal, setup, (seconds) => (status.textContent = `Recording: ${seconds} s`)),
      );
    } catch (error) {
      complain(error.message);
    }
    microphone.textContent = "Record";
    recording = null;
  });

  const example = button("Try an example", () => show("example", () => [setup.example]));
  const sources = html(
    "div",
    { class: "buttons" },
    button("Choose a file", () => picker.click()),
    microphone,
    example,
  );
  const title = "Analyse your own recording";
  const box = frame(
    title,
    html("div", { class: "heading" }, title),
    sources,
    picker,
    status,
    alert,
    result,
    extras,
  );
  for (const type of ["dragover", "drop"]) {
    box.addEventListener(type, (event) => {
      event.preventDefault();
      event.stopPropagation();
      if (type === "drop") open(event.dataTransfer.files[0]);
    });
  }
  box.classList.add("cochannel-recorder");
  el.append(box);
  return () => [job, recording].forEach((controller) => controller?.abort());
}

export default { render };
