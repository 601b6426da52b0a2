
// The `muster ask` that waits for each open request, by the request's id.
const waiting = new Map()
// Each thread's running calls, by id. A request names its call, but may leave out what that would do.
const calls = new Map()

function noteCall(thread, id, name, input) {
  if (!calls.has(thread)) calls.set(thread, new Map())
  calls.get(thread).set(id, { name, input })
}

function stopWaiting(id) {
  const child = waiting.get(id)?.child
  waiting.delete(id)
  child?.kill()
}

// Stops waiting for the requests that were offered with this reply function.
function withdraw(reply) {
  for (const [id, offered] of waiting) if (offered.reply === reply) stopWaiting(id)
}

// Offers the request that an event opens, if any, to muster's dashboards. opencode's own dialog does not wait for
// that. reply(request, decision) is called at most once, and only with what muster printed for this very request.
function offer(event, reply) {
  if (!/^(permission\.asked|question\.asked|form\.created)$/.test(event.type)) return
  const data = event.properties ?? event.data
  const request = data.form ?? data
  const { id, sessionID: thread } = request
  if (waiting.has(id)) return
  const call = calls.get(thread)?.get(request.tool?.callID ?? request.source?.id)
  const payload = JSON.stringify({ ...event, lead: rootOf(thread), call })
  const child = spawn(muster, ["ask", "opencode"], { stdio: ["pipe", "pipe", "ignore"] })
  waiting.set(id, { thread, child, reply })
  let printed = ""
  const ended = async (code) => {
    if (waiting.get(id)?.child !== child) return
    waiting.delete(id)
    try {
      if (code === 0 && printed) await reply(request, JSON.parse(printed))
    } catch {}
  }
  child.on("error", ended).on("close", ended)
  child.stdout.setEncoding("utf8").on("data", (piece) => (printed += piece))
  child.stdin.on("error", () => {}).end(payload)
  // An open request must not keep opencode from exiting.
  child.unref()
  child.stdout.unref?.()
}

// Lets go of the requests and calls that an event closes. A turn that is stopped does not close them one by one.
function settle(event) {
  const data = event.properties ?? event.data ?? {}
  if (/^(permission|question|form)\.(replied|rejected|cancelled)$/.test(event.type)) {
    stopWaiting(data.requestID ?? data.id)
  } else if (/^session\.tool\.(success|failed)$/.test(event.type)) {
    calls.get(data.sessionID)?.delete(data.id)
  } else if (data.part?.state?.status === "completed" || data.part?.state?.status === "error") {
    calls.get(data.part.sessionID)?.delete(data.part.callID)
  } else if (/^session\.(idle|deleted|execution\.(succeeded|failed|interrupted))$/.test(event.type)) {
    const ended = sessionOf(event)
    calls.delete(ended)
    for (const [id, { thread }] of waiting) if (thread === ended) stopWaiting(id)
  }
}
