// This browser's sign-in for each room: a token's id, and a key that signs but cannot be read.
// IndexedDB can hold such a key, and unlike a cookie it is not shared with the host's other ports.

const STORE = "sign-ins";
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

export async function newKey() {
  if (!isSecureContext) throw new Error("To sign in, open the room over https, or at 127.0.0.1.");
  const { privateKey, publicKey } = await crypto.subtle.generateKey(ALGORITHM, false, ["sign"]);
  return { privateKey, publicKey: hex(await crypto.subtle.exportKey("raw", publicKey)) };
}

/** Return what lets one request in. gateway/auth/browser_proofs.py checks it. */
export async function prove({ id, privateKey }, challenge) {
  const bytes = new TextEncoder().encode(challenge);
  return `${id}~${challenge}~${hex(await crypto.subtle.sign(ALGORITHM, privateKey, bytes))}`;
}

export const load = (room) => inStore("readonly", (store) => store.get(room));
export const save = (room, signIn) => inStore("readwrite", (store) => store.put(signIn, room));
export const forget = (room) => inStore("readwrite", (store) => store.delete(room));

async function inStore(mode, use) {
  const opening = indexedDB.open("csp", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  await new Promise((resolve, reject) => {
    opening.onsuccess = resolve;
    opening.onerror = () => reject(opening.error);
  });
  const transaction = opening.result.transaction(STORE, mode);
  const request = use(transaction.objectStore(STORE));
  opening.result.close(); // once the transaction is over
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

const hex = (buffer) =>
  Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, "0")).join("");
