// The entry point of kit.Explorer.
import { assemble } from "./parts.js";
import { unpack } from "./values.js";

export default {
  async render({ model, el }) {
    const life = new AbortController();
    el.append(assemble(await unpack(model.get("packed")), life.signal));
    return () => life.abort();
  },
};
