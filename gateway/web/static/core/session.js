// Signing in and out. The browser holds no token: each request carries a proof that works once.

import * as keys from "./keys.js";

const TIMEOUT_MS = 10_000;

export class SignedOut extends Error {}

/** The address leads to the gateway of another room than the page's. */
export class OtherRoom extends Error {
  constructor(room) {
    super(`This address leads to the room ${room}.`);
    this.room = room;
  }
}

/** Trade the code in the address for a sign-in. Return what went wrong, if anything did. */
export async function redeemLink() {
  const code = location.hash.slice(1);
  if (!code) return "";
  try {
    const { privateKey, publicKey } = await keys.newKey();
    const { room } = await fetchChallenge();
    const earlier = await keys.load(room); // this also tries the store, before the link is used up
    const answer = await request("/enter", { code, public_key: publicKey });
    const { id, error } = await answer.json();
    history.replaceState(null, "", "/");
    if (error) return error.message;
    await keys.save(room, { id, privateKey });
    if (earlier) await revoke(earlier).catch(() => {}); // its key is gone in any case
    return "";
  } catch (error) {
    return `${error.message} Reload to try the link again.`;
  }
}

/** Return a proof for one request to `room`, or by default to the room that is at this address. */
export async function newProof(room) {
  const found = await fetchChallenge();
  if (room && found.room !== room) throw new OtherRoom(found.room);
  const signIn = await keys.load(found.room).catch(() => null);
  if (!signIn) throw new SignedOut();
  return keys.prove(signIn, found.challenge);
}

/** Ask who is signed in, over HTTP, since a browser does not say why a WebSocket was refused. */
export async function whoAmI(room) {
  const call = { jsonrpc: "2.0", id: 1, method: "caller.get" };
  const ask = async () => request("/rpc", call, await newProof(room));
  let answer = await ask();
  if (answer.status === 401) answer = await ask(); // a restart voids the challenges that are out
  if (answer.status === 401) throw new SignedOut();
  const { result, error } = await answer.json();
  if (error) throw new Error(error.message);
  return result;
}

export async function signOut(room) {
  await revoke(await keys.load(room));
  await keys.forget(room);
  sessionStorage.clear();
}

async function revoke(signIn) {
  const { challenge } = await fetchChallenge();
  const answer = await request("/leave", {}, await keys.prove(signIn, challenge));
  if (!answer.ok) throw new Error((await answer.json()).error.message);
}

async function fetchChallenge() {
  const found = await (await request("/enter")).json().catch(() => null);
  if (!found?.challenge) throw new Error(found?.error?.message ?? "No room is at this address.");
  return found;
}

/** Make a request, which is a POST if it has a `body`. */
async function request(path, body, proof) {
  const options = {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: proof ? { "X-Auth-Token": proof } : {},
    cache: "no-store",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  return fetch(path, options).catch(() => {
    throw new Error("The room did not answer.");
  });
}
