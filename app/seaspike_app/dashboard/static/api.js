// Calls to the service, with its token. Paths are relative, so a proxy may add a prefix.

const TOKEN = "seaspike-token";
const PATIENCE_MS = 5000;

/** The service's own refusal, as opposed to its silence. */
export class Problem extends Error {
  constructor({ code, detail }) {
    super(detail);
    this.code = code;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

/** Keeps the token's UTF-8 bytes, a character each, which is what headers and btoa take. */
export function setToken(token) {
  sessionStorage.setItem(TOKEN, String.fromCharCode(...new TextEncoder().encode(token.trim())));
}

export function authorization() {
  return hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } : {};
}

export async function call(path, { headers, signal = AbortSignal.timeout(PATIENCE_MS), ...rest } = {}) {
  const response = await fetch(path, { headers: { ...headers, ...authorization() }, signal, ...rest });
  const body = await response.json();
  if (!response.ok) throw new Problem(body);
  return body;
}

export function openSocket(path) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  if (!hasToken()) return new WebSocket(url);
  const base64 = btoa(sessionStorage.getItem(TOKEN));
  const base64url = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new WebSocket(url, ["seaspike", `bearer.${base64url}`]);
}
