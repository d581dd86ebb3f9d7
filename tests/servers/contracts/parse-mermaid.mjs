// Reads a JSON list of diagrams on stdin, and prints for each its counts of nodes and edges, or why it does not parse.
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";

globalThis.window = new JSDOM("").window;
globalThis.document = window.document;
const { default: mermaid } = await import("mermaid");

const results = [];
for (const text of JSON.parse(readFileSync(0, "utf8"))) {
  try {
    await mermaid.parse(text);
    const { db } = await mermaid.mermaidAPI.getDiagramFromText(text);
    results.push([db.getVertices().size, db.getEdges().length]);
  } catch (error) {
    results.push(String(error));
  }
}
console.log(JSON.stringify(results));
