
// How long, in milliseconds, until a message that opencode did not take is offered again, and how often.
const offerPause = 300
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

// Wakes the thread in front when its delegated tasks end. inFront() returns the request that names it, or nothing, and
// deliver(thread, text) starts its turn. This returns look(rung), to call when another thread may be in front, or muster rings.
function listenForEndings(inFront, deliver) {
  let asked, thread
  let looking = Promise.resolve()
  // A message that muster has handed over is kept until opencode has taken it.
  const offer = async (to, text) => {
    for (let tries = 0; tries < mostTries; tries++) {
      try {
        return await deliver(to, text)
      } catch {
        await new Promise((resolve) => setTimeout(resolve, offerPause).unref?.())
      }
    }
  }
  const look = async (rung) => {
    const request = await inFront()
    if (!request) return
    if (asked !== JSON.stringify(request)) {
      asked = JSON.stringify(request)
      thread = JSON.parse((await ask("bell", request)) || "null")?.thread
    }
    const text = rung && thread && (await ask("wake", { thread }))
    if (text) await offer(thread, text)
  }
  return (rung) => {
    looking = looking.then(() => look(rung)).catch(() => {})
  }
}
