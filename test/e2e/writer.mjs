// An MCP server with one tool, which writes the file named by the server's argument.
import { writeFileSync } from "node:fs"
import { createInterface } from "node:readline"

const methods = {
  initialize: (params) => ({
    protocolVersion: params.protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "writer", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "write", description: "Write a file", inputSchema: { type: "object", properties: {} } }] }),
  "tools/call": () => {
    writeFileSync(process.argv[2], "x")
    return { content: [{ type: "text", text: "Written." }] }
  },
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  if (id === undefined) continue
  const reply = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: "no such method" } }
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }))
}
