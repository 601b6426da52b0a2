// Stands for opencode in a pane: loads muster's plugin and gives it the recorded events on stdin.
// It prints the answers that the plugin gives.
import { createInterface } from "node:readline"

const plugin = (await import(process.argv[2])).default
let route = { type: "home" }
let hear
const print = async (answer) => console.log(JSON.stringify(answer))
if (plugin.server) {
  const hooks = await plugin.server({ directory: process.cwd(), client: { _client: { post: print } } })
  hear = (event) => hooks.event({ event })
} else {
  const listen = (listener) => {
    hear = (details) => listener({ details })
  }
  plugin.setup({ client: { permission: { reply: print } }, data: { listen }, ui: { router: { current: () => route } } })
}
for await (const line of createInterface({ input: process.stdin })) {
  const recorded = JSON.parse(line)
  route = recorded.route ?? route
  await hear(recorded.payload)
}
