
// opencode 1.x calls server() in the pane's own process. 2.x calls setup() in
// its shared service, which knows no pane; muster-tui/tui.js serves that line.
export default {
  id: "muster",
  setup() {},
  async server(input) {
    const directory = input?.directory ?? process.cwd()
    quietly(() => announce(directory))
    let lastCall
    // A running tool reports again with each piece of its output.
    const repeats = (part) => {
      if (part?.type !== "tool") return false
      if (part.state?.status !== "running" || part.callID === lastCall) return true
      lastCall = part.callID
      return false
    }
    return {
      async event({ event }) {
        quietly(() => repeats(event.properties?.part) || forward(event, directory))
      },
    }
  },
}
