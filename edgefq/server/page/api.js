// Calls to the server, with the token and a limit on the wait.

const PATIENCE_MS = 8000;

export class ApiError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

// A fragment is never sent, so the token stays out of logs. URLSearchParams would turn + to a space.
function token() {
  const written = location.hash.match(/^#token=(.*)/)?.[1] ?? "";
  try {
    return decodeURIComponent(written);
  } catch {
    return written;
  }
}

export function setToken(text) {
  history.replaceState(null, "", `#token=${encodeURIComponent(text)}`);
}

export async function call(method, path, { query, body, signal, keepalive } = {}) {
  if (/[^ -~]/.test(token())) throw new ApiError("wrong_token");
  const headers = token() ? { Authorization: `Bearer ${token()}` } : {};
  const address = `api/${path}${query ? `?${new URLSearchParams(query)}` : ""}`;
  const patience = new AbortController(), giveUp = () => patience.abort();
  const timer = setTimeout(giveUp, PATIENCE_MS);
  signal?.addEventListener("abort", giveUp);
  let response, answer;
  try {
    response = await fetch(address, { method, headers, body, keepalive, signal: patience.signal });
    answer = await response.json();
  } catch {
    throw new ApiError("no_answer");
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  }
  signal?.throwIfAborted();
  if (!response.ok) throw new ApiError(answer.code, answer.error);
  return answer;
}
