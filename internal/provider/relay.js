
// Runs `muster relay`, through which come the user's prompts from muster, and word that a message waits. handlers has a
// function for each kind of order. It is given the order and reply(outcome, reason), and refuses by throwing.
// This returns a function that stops it.
function relay(agent, handlers, restarts = 3) {
  const child = spawn(muster, ["relay", agent], { stdio: ["pipe", "pipe", "ignore"] })
  let unread = ""
  let stopped = false
  let stopSuccessor
  const carryOut = async (line) => {
    const order = JSON.parse(line)
    const reply = (outcome, reason) => child.stdin.write(JSON.stringify({ id: order.id, outcome, reason }) + "\n")
    try {
      await handlers[order.kind](order, reply)
    } catch (error) {
      reply("refused", String(error?.data?.message ?? error?.message ?? error))
    }
  }
  child.stdout.setEncoding("utf8").on("data", (piece) => {
    const lines = (unread + piece).split("\n")
    unread = lines.pop()
    for (const line of lines) carryOut(line).catch(() => {})
  })
  child.on("close", (_, signal) => {
    if (signal && !stopped && restarts > 0) quietly(() => (stopSuccessor = relay(agent, handlers, restarts - 1)))
  })
  for (const handle of [child, child.stdin, child.stdout]) {
    handle.on("error", () => {})
    // It must not keep the agent from exiting, and ends when its input does.
    handle.unref?.()
  }
  return () => {
    stopped = true
    child.stdin.end()
    stopSuccessor?.()
  }
}
