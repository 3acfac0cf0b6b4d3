// Talking to the studio's process.

export const RETRY_MS = 1500;
export const WORKSPACE = document.querySelector("meta[name=workspace]").content;
const STOPPED = `lidwatch has stopped. Start it again with --port ${location.port}.`;
const LASTING_STATUSES = [400, 409, 413, 422, 500];

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function unpacked(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

/**
 * The answer to a request. An error has `mayPass` if the same request could work later, and
 * `theirs` if another tab changed the same thing first.
 */
export async function ask(path, method = "GET", body = undefined) {
  const options = {
    method,
    body: JSON.stringify(body),
    headers: { "content-type": "application/json", "x-workspace": WORKSPACE },
    cache: "no-store",
  };
  const answer = await fetch(`api/${path}`, options).catch(() => null);
  const text = await answer?.text().catch(() => undefined);
  if (answer?.ok && text) return JSON.parse(text);
  throw Object.assign(new Error(text || STOPPED), {
    mayPass: !text || !LASTING_STATUSES.includes(answer.status),
    theirs: text && answer.status === 409 ? JSON.parse(text) : undefined,
  });
}

/** Follow a job to its end, and give its last state. */
export async function watchJob(name, show) {
  for (;;) {
    const state = (await ask("jobs").catch(() => null))?.[name];
    if (state && state.status !== "running") return state;
    if (state) show(state.share === null ? "…" : `: ${Math.floor(100 * state.share)}%`);
    await pause(state ? 250 : RETRY_MS);
  }
}
