// Pi loads this for a task that muster delegated. It offers muster's tools, and keeps an edit child's writes in its folder.
import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { fileURLToPath } from "node:url"

// named reads a tool's path as Pi does.
function named(text, cwd) {
  if (text === "~" || text.startsWith("~/")) return path.join(os.homedir(), text.slice(1))
  return path.resolve(cwd, text.startsWith("file://") ? fileURLToPath(text) : text)
}

// real follows every link in a path whose end need not exist. It throws for a link that leads nowhere.
function real(file) {
  if (fs.lstatSync(file, { throwIfNoEntry: false })) return fs.realpathSync.native(file)
  return path.join(real(path.dirname(file)), path.basename(file))
}

const within = (folder, file) => path.relative(folder, file).split(path.sep)[0] !== ".."

// Some file systems ignore case.
const folded = (text) => text.toUpperCase().toLowerCase()

// places lists where a folder of settings and its entries really are, since people link them to their dotfiles.
function places(folder) {
  if (!fs.existsSync(folder)) return [folder]
  const entries = fs.statSync(folder).isDirectory() ? fs.readdirSync(folder) : []
  const paths = [folder, ...entries.map((entry) => path.join(folder, entry))]
  return paths.filter((file) => fs.existsSync(file)).map(real)
}

// objection says why a file may not be written, if it may not. written is its path before links are followed.
function objection({ dir, names, closed }, written, file) {
  const top = real(dir)
  if (!within(top, file)) return `this task may edit only under ${dir}`
  const steps = [path.relative(top, file), within(dir, written) ? path.relative(dir, written) : ""].join(path.sep)
  const settings = [...closed, ...names.map((name) => path.join(top, name))].flatMap(places)
  const byName = names.some((name) => `/${folded(steps)}/`.includes(`/${folded(name)}/`))
  if (byName || settings.some((place) => within(folded(place), folded(file)))) {
    return "this task may not change git's files or an agent's settings"
  }
  const found = fs.statSync(file, { throwIfNoEntry: false })
  if (found?.isFile() && found.nlink > 1) return "the file is a hard link, whose other names may be outside this task's folder"
}

// check throws if it cannot tell, and Pi then blocks the call.
function check(confinement, { toolName, input }, cwd) {
  const written = named(input.path, cwd)
  const file = real(written)
  const reason = objection(confinement, written, file)
  if (reason) return { block: true, reason: `Denied: ${reason}` }
  // Pi would go on to other spellings of the name, which have not been checked.
  if (toolName === "edit" && !fs.existsSync(file)) return { block: true, reason: `File not found: ${input.path}` }
  input.path = file
}

export default (pi) => {
  const { muster, confinement } = JSON.parse(process.env.MUSTER_PI_CHILD)
  if (confinement) {
    pi.on("tool_call", (call, ctx) => {
      if (call.toolName === "write" || call.toolName === "edit") return check(confinement, call, ctx.cwd)
    })
  }
  pi.registerMcpServer("muster", { command: muster, args: ["mcp"], exposure: "direct" })
}
