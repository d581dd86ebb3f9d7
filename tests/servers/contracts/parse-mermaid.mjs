// Reads a JSON list of diagrams on stdin, and prints what Mermaid's parser makes of each.
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";

globalThis.window = new JSDOM("").window;
globalThis.document = window.document;
const { default: mermaid } = await import("mermaid");

const results = [];
for (const text of JSON.parse(readFileSync(0, "utf8"))) {
  try {
    results.push(await mermaid.parse(text));
  } catch (error) {
    results.push(String(error));
  }
}
console.log(JSON.stringify(results));
