
// How often the bell is looked at, in milliseconds, and how often a message is offered to opencode.
const bellPoll = 300
const mostTries = 20

// Resolves to what one of muster's commands prints, or to "" if it fails in any way.
function ask(command, request) {
  return new Promise((resolve) => {
    let printed = ""
    const child = spawn(muster, [command, "opencode"], { stdio: ["pipe", "pipe", "ignore"], timeout: 4 * hookTimeout })
    child.stdout.on("data", (piece) => (printed += piece))
    child.on("error", () => resolve("")).on("close", (code) => resolve(code === 0 ? printed : ""))
    child.stdin.on("error", () => {}).end(JSON.stringify(request))
  })
}

// Wakes the thread in front when its delegated tasks end. inFront() returns the request that names
// it, or nothing, and deliver(thread, text) starts its turn. It returns a function that stops it.
function listenForEndings(inFront, deliver) {
  let asked, listening, rungAt, looking
  // A message that muster has handed over is kept until opencode has taken it.
  const undelivered = new Map()
  const look = async () => {
    const request = await inFront()
    if (!request) return
    if (asked !== JSON.stringify(request)) {
      asked = JSON.stringify(request)
      listening = JSON.parse((await ask("bell", request)) || "null")
    }
    if (!listening) return
    const { thread, bell } = listening
    const changedAt = statSync(bell, { throwIfNoEntry: false })?.mtimeMs
    if (changedAt !== rungAt && !undelivered.has(thread)) {
      rungAt = changedAt
      const text = await ask("wake", { thread })
      if (text) undelivered.set(thread, { text, tries: 0 })
    }
    const message = undelivered.get(thread)
    if (!message) return
    if (++message.tries >= mostTries) undelivered.delete(thread)
    await deliver(thread, message.text)
    undelivered.delete(thread)
  }
  const timer = setInterval(() => {
    looking ??= look()
      .catch(() => {})
      .finally(() => (looking = undefined))
  }, bellPoll)
  timer.unref?.()
  return () => clearInterval(timer)
}
