// Getting a signal from a file or the microphone. The browser decodes and resamples.

const TOO_LONG = (minutes) => `this page takes up to ${minutes} minutes; use cochannel analyze for more`;

/** A file's channels, at the library's rate. */
export async function decode(file, { rate, maxMinutes }) {
  if (!file.size) throw new Error("the file is empty; choose another");
  if ((await duration(file)) > 60 * maxMinutes) throw new Error(TOO_LONG(maxMinutes));
  let audio;
  try {
    audio = await new OfflineAudioContext(1, 1, rate).decodeAudioData(await file.arrayBuffer());
  } catch {
    throw new Error("this browser cannot read it as audio; try WAV, FLAC or MP3, or use cochannel analyze");
  }
  if (audio.duration > 60 * maxMinutes) throw new Error(TOO_LONG(maxMinutes));
  return Array.from({ length: audio.numberOfChannels }, (_, k) => audio.getChannelData(k));
}

/** The seconds that a file's header promises, or 0, found without decoding it all. */
function duration(file) {
  const probe = new Audio(URL.createObjectURL(file));
  probe.preload = "metadata";
  return new Promise((resolve) => {
    probe.onloadedmetadata = probe.onerror = resolve;
    setTimeout(resolve, 2000); // a phone may load nothing until it is told to play
  }).then(() => {
    const seconds = Number.isFinite(probe.duration) ? probe.duration : 0;
    URL.revokeObjectURL(probe.src);
    probe.removeAttribute("src");
    probe.load();
    return seconds;
  });
}

function covariance(a, b) {
  let [sumA, sumB, product] = [0, 0, 0];
  for (let n = 0; n < a.length; n++) {
    sumA += a[n];
    sumB += b[n];
    product += a[n] * b[n];
  }
  return product - (sumA * sumB) / a.length;
}

/** Take `channel`, or with 0 average them all, by the rule of audio/converting.py. */
export function toSignal(channels, channel, { rate, frames, opposite }) {
  const [first, ...others] = channel ? [channels[channel - 1]] : channels;
  if (first.length < frames.length) {
    throw new Error(`it is shorter than one frame; supply at least ${(1000 * frames.length) / rate} ms`);
  }
  const sum = first.slice();
  let how = channel ? `, channel ${channel}` : others.length ? `, ${channels.length} channels averaged` : "";
  others.forEach((other, k) => {
    const limit = opposite * Math.sqrt(covariance(sum, sum) * covariance(other, other));
    const sign = covariance(sum, other) < limit ? -1 : 1;
    if (sign < 0) how += `, with the polarity of channel ${k + 2} flipped`;
    for (let n = 0; n < sum.length; n++) sum[n] += sign * other[n];
  });
  for (let n = 0; n < sum.length; n++) sum[n] /= others.length + 1;
  if (!sum.every(Number.isFinite)) throw new Error("some samples are NaN or infinite; repair or remove them");
  return { signal: sum, how };
}

/** Record until `stop` is aborted, calling `tick` each second, and give the file. */
export async function record(stop, { maxMinutes }, tick) {
  // A browser's clean-up is made for one talker, and would treat the second as noise.
  const raw = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  let stream;
  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: raw });
  } catch {
    throw new Error(
      isSecureContext
        ? "The microphone is not available; plug one in, and allow this page to use it."
        : "Browsers lend the microphone only to pages at https:// or localhost; choose a file instead.",
    );
  }
  const recorder = new MediaRecorder(stream, { audioBitsPerSecond: 128_000 });
  const [pieces, began] = [[], performance.now()];
  recorder.ondataavailable = ({ data }) => {
    pieces.push(data);
    const seconds = Math.round((performance.now() - began) / 1000);
    if (seconds >= 60 * maxMinutes - 2) recorder.stop();
    tick(seconds);
  };
  await new Promise((resolve) => {
    recorder.onstop = resolve;
    recorder.start(1000);
    tick(0);
    stop.addEventListener("abort", () => recorder.stop());
    if (stop.aborted) recorder.stop();
  });
  for (const track of stream.getTracks()) track.stop();
  return new File(pieces, "recording", { type: pieces[0]?.type });
}
